#!/usr/bin/env bash
# Runs the whole toolchain into demo/, on $CORPUS or else on the prose of Python's own library.
# `make demo` builds first, and puts jetools on the PATH.
set -euo pipefail
mkdir -p demo

heading() { printf '\n== %s\n' "$1"; }

if [ -n "${CORPUS:-}" ]; then
    text=("${CORPUS/#\~\//$HOME/}")
else
    python "$(dirname "$0")/demo_corpus.py" > demo/corpus.jsonl
    text=(demo/corpus.jsonl --text-field text --id-field id)
    words=(frame socket lock)
fi

heading "Training WeMAP"
jetools train-wemap "${text[@]}" --stopwords english -o demo/wemap.bin
heading "Training STE"
jetools train-ste "${text[@]}" --stopwords english --topics 10 -o demo/ste.bin

if [ -n "${CORPUS:-}" ]; then
    # The leading words of three topics are sure to be in the vocabulary.
    read -ra words < <(jetools topics demo/ste.bin |
        awk '$1 == "words" && NF > 1 && n++ < 3 { printf "%s ", $2 } END { print "" }')
fi
heading "Neighbours (WeMAP)"
jetools neighbors demo/wemap.bin --top 6 -- "${words[@]}"
heading "Senses (STE)"
jetools neighbors demo/ste.bin --top 6 -- "${words[@]}"
heading "Topics (STE)"
jetools topics demo/ste.bin --top 8
