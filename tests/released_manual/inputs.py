"""Small planted files, under the names that the manual's examples use."""

import bz2
import json
import lzma
import tarfile

import numpy as np

from tests.evaluation.downstream_data import write_files
from tests.ste import planted

NAMED = ["king", "woman", "man", "energy", "socket", "frame", "server", "receive", "card", "water"]
PAIRS = [("river", "shore", 9), ("loan", "money", 8), ("river", "loan", 1), ("reeds", "vault", 2)]
# The planted words have digits, which would make them look like ids.
AS_LETTERS = str.maketrans("0123456789", "aeiouybcdf")


def texts(count, seed):
    """Text n is about topic n % 4."""
    random = np.random.default_rng(seed)
    documents = ([*planted.document(n % 4, random, 12), *NAMED[n % 4 :: 4]] for n in range(count))
    return [" ".join(words).translate(AS_LETTERS) + " ." for words in documents]


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def write_inputs(folder):
    corpus, new = texts(240, seed=0), texts(80, seed=1)
    write_files(folder, {**corpora(corpus, new), **evaluation_data(new)})
    for ending in ("gz", "xz"):
        with tarfile.open(folder / f"20news-bydate.tar.{ending}", f"w:{ending}") as archive:
            archive.add(folder / "news", "")


def corpora(corpus, new):
    rows = list(enumerate(corpus))
    speeches = lines(f"{1790 + n},{'AB'[n % 2]},{text},{text}" for n, text in rows)
    pages = "".join(
        f"<page><title>{n}</title><ns>0</ns><id>{n}</id><revision><text>{text}</text></revision>"
        "</page>\n"
        for n, text in rows
    )
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n{pages}</mediawiki>'
    others = ("february", "new", "opinions", "posts", "unseen", "wikipedia")
    return {
        "corpus.txt": lines(corpus),
        "corpus/part.txt": lines(corpus),
        "corpus.jsonl": lines(json.dumps({"text": text}) for text in corpus),
        "wiki/part-0.txt.xz": lzma.compress(lines(new).encode()),
        "new.txt": lines(new),
        **{f"{name}/part.txt": lines(new) for name in others},
        "speeches.csv": f"year,party,speech,text\n{speeches}",
        "new.csv": f"year,party,speech,text\n{speeches}",
        "tickets.csv": "id,Subject,Body,text\n"
        + lines(f"T-{1000 + n},card,{text},{text}" for n, text in rows),
        "enwiki-latest-pages-articles.xml.bz2": bz2.compress(dump.encode()),
        **{
            f"news/20news-{'train' if n < 160 else 'test'}/group{n % 4}/{n}": text
            for n, text in rows
        },
        "labels.csv": "topic,label\n0,Tariffs\n5,Diplomacy\n18,Diplomacy\n8,hide\n",
        "lexicon.txt": "river shore reeds\n",
        "antonyms.txt": "loan vault\n",
    }


def evaluation_data(documents):
    rated = ("pairs.txt", "SimLex-999.txt", "rw.txt")
    tagged = "the O\nriver B-LOC\nof O\nmoney O\n\n" * 20
    uses = lines(f"bank\tN\t1-1\t{a} bank\t{b} bank" for a, b, _ in PAIRS)
    return {
        **dict.fromkeys(rated, lines(f"{a} {b} {rating}" for a, b, rating in PAIRS)),
        "wordsim353.csv": lines(f"{a},{b},{rating}" for a, b, rating in PAIRS),
        "sts-test.csv": lines(f"the {a},the {b},{rating}" for a, b, rating in PAIRS),
        "questions-words.txt": ": places\nriver shore loan money\nman king woman king\n",
        "lda-topics.txt": "river shore reeds bank the of\nloan money vault bank the of\n",
        **dict.fromkeys(("eng.train", "eng.testa", "eng.testb"), tagged),
        "8-8-8_Dataset/water.txt": "river\nshore\nreeds\n\nloan\nmoney\n",
        "SCWS/ratings.txt": lines(
            f"{n}\t{a}\tn\t{b}\tn\tbank <b> {a} </b>\tbank <b> {b} </b>\t{rating}"
            for n, (a, b, rating) in enumerate(PAIRS)
        ),
        **{f"WiC_dataset/{split}.data.txt": uses for split in ("train", "dev")},
        **{f"WiC_dataset/{split}.gold.txt": "T\nT\nF\nF\n" for split in ("train", "dev")},
        "cranfield/documents": lines(
            f"<DOC>\n<DOCNO>{n}</DOCNO>\n{text}\n</DOC>" for n, text in enumerate(documents)
        ),
        "cranfield/topics": lines(
            f"<top>\n<num>{n}</num><title>{NAMED[n]}</title>\n</top>" for n in range(10)
        ),
        "cranfield/judgements": lines(f"{n + 1} 0 {n} 1" for n in range(10)),
    }
