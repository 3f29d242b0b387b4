#!/usr/bin/env python3
"""Writes WordNet as the files of `jetools train-wemap --lexicon` and `--antonyms`.

usage: wordnet_lexicon.py WORDNET_DIR LEXICON ANTONYMS
"""

import collections
import dataclasses
import functools
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
# The weights of WordNet's pointers, beside 1 for a synonym: similar to, verb group, see also,
# and hypernym.
POINTERS = {"&": 0.5, "$": 0.5, "^": 0.5, "@": 0.5}
# The weight of an indirect antonym: the opposite of a similar adjective, as "dry" is of "damp".
INDIRECT = 0.5
# Regular endings. Related words are linked in each of these forms too. If "big" moved and "bigger"
# did not, the analogies between such forms would be lost.
ENDINGS = {"n": ["s"], "v": ["ed", "ing", "s"], "a": ["er", "est"], "r": []}

# A synset's part of speech and offset.
Key = tuple[str, str]
Pairs = dict[tuple[str, str], float]


@dataclasses.dataclass(frozen=True)
class Synset:
    """A pointer has a symbol for its relation, and a target."""

    lemmas: list[str]
    pointers: list[tuple[str, Key]]


def rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8") as lines:
        yield from (line.split() for line in lines if not line.startswith(" "))


def read_synsets(folder: Path) -> dict[Key, Synset]:
    synsets = {}
    for name, part in PARTS.items():
        for cells in rows(folder / f"data.{name}"):
            end = 4 + 2 * int(cells[3], 16)
            pointers = []
            for start in range(end + 1, end + 1 + 4 * int(cells[end]), 4):
                symbol, offset, kind = cells[start : start + 3]
                pointers.append((symbol, (kind.replace("s", "a"), offset)))
            lemmas = [cell.partition("(")[0] for cell in cells[4:end:2]]
            synsets[part, cells[0]] = Synset(lemmas, pointers)
    return synsets


def read_senses(folder: Path) -> dict[tuple[str, Key], float]:
    """How typical each synset is of a word. WordNet lists the commonest sense first."""
    senses = {}
    for name, part in PARTS.items():
        for cells in rows(folder / f"index.{name}"):
            for rank, offset in enumerate(cells[-int(cells[2]) :], 1):
                senses[cells[0], (part, offset)] = rank**-0.5
    return senses


def read_irregular(folder: Path) -> dict[tuple[str, str], list[str]]:
    """By part of speech and lemma, the forms that no rule gives."""
    forms = collections.defaultdict(list)
    for name, part in PARTS.items():
        for form, *lemmas in rows(folder / f"{name}.exc"):
            for lemma in lemmas:
                forms[part, lemma].append(form)
    return forms


def inflect(lemma: str, part: str, irregular: list[str]) -> dict[str, list[str]]:
    """The forms of a lemma by their regular ending, "" being the lemma itself."""
    forms = {"": [lemma]}
    for ending in ENDINGS[part] if lemma.isalpha() and len(lemma) > 1 else ():
        stem = re.sub("(?<=[^aeiou])y$", "y" if ending == "ing" else "i", lemma)
        if ending == "s":
            stem += "e" * bool(stem != lemma or re.search("([sxz]|[cs]h)$", stem))
        elif not (ending == "ing" and stem.endswith("ee")):
            stem = stem.removesuffix("e")
        listed = [form for form in irregular if ending_of(form, part) == ending]
        forms[ending] = listed or [stem + ending]
    return forms


def ending_of(form: str, part: str) -> str:
    """An irregular form counts as the part of speech's first ending, unless it has another."""
    return next((end for end in ENDINGS[part][1:] if form.endswith(end)), ENDINGS[part][0])


def link(folder: Path) -> tuple[Pairs, Pairs]:
    """Related and opposite pairs of single words. Names, which have capitals, are left out."""
    synsets, senses, irregular = read_synsets(folder), read_senses(folder), read_irregular(folder)
    related: Pairs = {}
    opposite: Pairs = {}

    @functools.cache
    def members(key: Key) -> list[tuple[dict[str, list[str]], float]]:
        """The forms of each lemma of a synset, and how typical the synset is of it."""
        return [
            (inflect(lemma, key[0], irregular.get((key[0], lemma), [])), senses[lemma, key])
            for lemma in synsets[key].lemmas
            if (lemma, key) in senses and "_" not in lemma
        ]

    def add(pairs: Pairs, first: Key, second: Key, weight: float) -> None:
        for (forms, its), (others, theirs) in itertools.product(members(first), members(second)):
            for ending in forms.keys() & others.keys() if forms[""] != others[""] else ():
                for one, other in itertools.product(forms[ending], others[ending]):
                    pair = min(one, other), max(one, other)
                    pairs[pair] = max(pairs.get(pair, 0), weight * its * theirs)

    for key, synset in synsets.items():
        add(related, key, key, 1)
        for symbol, target in synset.pointers:
            if symbol in POINTERS:
                add(related, key, target, POINTERS[symbol])
            # Opposite nouns are mostly counterparts, such as "king" and "queen", and stay close.
            elif symbol == "!" and key[0] != "n":
                add(opposite, key, target, 1)
                for similar in (other for sign, other in synset.pointers if sign == "&"):
                    add(opposite, similar, target, INDIRECT)
    return related, opposite


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    folder, *outputs = map(Path, sys.argv[1:])
    for output, pairs in zip(outputs, link(folder), strict=True):
        with output.open("w", encoding="utf-8") as file:
            for (one, other), weight in sorted(pairs.items()):
                file.write(f"{one}\t{other}\t{weight:.3f}\n")


if __name__ == "__main__":
    main()
