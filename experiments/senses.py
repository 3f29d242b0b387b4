"""Word senses, against labelled uses, merged pairs of words, and ratings in context."""

import collections
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import jetools
from experiments.study import Rows, Study
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.evaluation.settings import SensesTask

FEWEST_USES = 200
# The regular endings that WordNet's own look-up undoes, and what takes their place.
ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))
COMMON_WORDS = ("important", "year", "also", "many", "people", "used", "known", "large")
AMBIGUOUS_WORDS = ("apple", "java", "cell", "bank", "party")
PLAIN_WORDS = ("france", "water", "music")
# The rule was tuned on the first of these words of CoarseWSD-20. "pitcher" has nearly one sense.
TUNING_WORDS = ["apple", "bass", "chair", "crane", "digit", "java", "seal", "square", "yard"]
HELD_OUT_WORDS = ["arm", "bank", "bow", "club", "deck", "hood", "mole", "pound", "spring", "trunk"]


def one_meaning_nouns(wordnet: Path) -> set[str]:
    """The lower-case nouns with one synset, and none as another part of speech or an inflection.

    Only half of them are given, as the rule was tuned on the others.
    """
    synsets: collections.Counter[str] = collections.Counter()
    for part in "noun", "verb", "adj", "adv":
        for line in (wordnet / f"index.{part}").read_text("utf-8").splitlines():
            if not line.startswith(" "):
                word, _, count = line.split()[:3]
                synsets[word] += int(count) if part == "noun" else 2
    lists = (path.read_text("utf-8").splitlines() for path in wordnet.glob("*.exc"))
    irregular = {line.split()[0] for lines in lists for line in lines}

    def is_inflected(word: str) -> bool:
        bases = (word[: -len(end)] + base for end, base in ENDINGS if word.endswith(end))
        return word in irregular or any(base in synsets for base in bases)

    single = (word for word, count in synsets.items() if count == 1 and word.isalpha())
    names = set(
        re.findall(r" ([A-Z][A-Za-z]*) [0-9a-f] ", (wordnet / "data.noun").read_text("utf-8"))
    )
    plain = {word for word in single if not is_inflected(word)} - set(map(str.lower, names))
    return {word for word in plain if zlib.crc32(word.encode()) % 2}


def split_share(model: jetools.Model, words: Sequence[str]) -> float:
    return float(np.mean([len(model.senses(word, 1)) > 1 for word in words]))


def with_merged_pairs(study: Study) -> tuple[Path, list[str], list[str]]:
    """Two parts in which half of those nouns are merged in random pairs; the others; the pairs."""
    texts = [Tokenizer("words").tokens(text) for part in (0, 1) for text in study.part(part)]
    counts = collections.Counter(word for text in texts for word in text)
    nouns = sorted(word for word in one_meaning_nouns(study.wordnet) if counts[word] >= FEWEST_USES)
    np.random.default_rng(0).shuffle(nouns)
    pairs = list(zip(nouns[0::4], nouns[1::4], strict=False))
    merged = {word: "x".join(pair) for pair in pairs for word in pair}
    lines = (" ".join([merged.get(word, word) for word in text]) for text in texts)
    single = [word for word in nouns if word not in merged]
    return study.corpus("merged", lines), single, sorted(set(merged.values()))


def splits(study: Study) -> Rows:
    """How many one-meaning nouns, and merged pairs of them, have several senses."""
    corpus, single, merged = with_merged_pairs(study)
    lists = {"nouns": single, "merged pairs": merged, "common words": list(COMMON_WORDS)}

    def run(tool: str, seed: int) -> dict[str, float]:
        options = "--tokenizer", "words", "--min-count", 10, "--senses"
        model = jetools.load(study.train(tool, "merged", seed, corpus, *options))
        return {f"{len(words)} {name}": split_share(model, words) for name, words in lists.items()}

    for tool in "wemap", "ste":
        yield tool, [run(tool, seed) for seed in study.seeds]


def labelled(study: Study) -> Rows:
    """CoarseWSD-20 from all of the Wikipedia sample, and which nouns and test words are split."""
    nouns = one_meaning_nouns(study.wordnet)

    def run(tool: str, seed: int) -> dict[str, float]:
        model = jetools.load(study.wikipedia(tool, seed, "-senses", "--senses"))
        rows = study.scores(SensesTask(), model, "CoarseWSD-20")
        rand = {row.get("word"): row["value"] for row in rows}
        lists = {"Rand": TUNING_WORDS + HELD_OUT_WORDS, "held-out Rand": HELD_OUT_WORDS}
        found = {name: float(np.mean([rand[w] for w in words])) for name, words in lists.items()}
        counts = dict(zip(model.words, model.vocabulary.counts.tolist(), strict=True))
        frequent = [word for word in nouns if counts.get(word, 0) >= FEWEST_USES]
        found[f"{len(frequent)} nouns"] = split_share(model, frequent)
        return found | {w: split_share(model, [w]) for w in AMBIGUOUS_WORDS + PLAIN_WORDS}

    for tool in "wemap", "ste":
        yield tool, [run(tool, seed) for seed in study.seeds]


def contexts(study: Study) -> Rows:
    """SCWS and WiC from all of the Wikipedia sample."""

    def run(seed: int) -> dict[str, float]:
        model = jetools.load(study.wikipedia("ste", seed, "-senses", "--senses"))
        scws = study.scores(jetools.ScwsTask(split="report"), model, "scws/ratings.txt")
        wic = study.scores(jetools.WicTask(split="report"), model, "wic")
        found = {f"SCWS {row['metric']}": row["value"] for row in scws}
        return found | {f"WiC {row['method']}": row["value"] for row in wic}

    yield "ste", list(map(run, study.seeds))
