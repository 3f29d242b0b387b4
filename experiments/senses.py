"""Measures word senses, for docs/results.md."""

import collections
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

import jetools
from experiments.study import Study, seconds, seeds_option, show_means, study_group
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
tool_option = click.option("--tool", type=click.Choice(["wemap", "ste"]), default="wemap")
WORDS = jetools.VocabSettings(tokenizer="words", min_count=10)

main = study_group(__doc__)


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


def train(
    study: Study, name: str, corpus: Path | list[Path], tool: str, seed: int
) -> jetools.Model:
    kind = jetools.SteSettings if tool == "ste" else jetools.WemapSettings
    path = study.train(f"{name}-{tool}-senses-{seed}", corpus, kind(seed=seed, senses=True), WORDS)
    return jetools.load(path)


def split_share(model: jetools.Model, words: Sequence[str]) -> float:
    return float(np.mean([len(model.senses(word, 1)) > 1 for word in words]))


def with_merged_pairs(study: Study, wordnet: Path) -> tuple[Path, list[str], list[str]]:
    """Two parts in which half of those nouns are merged in random pairs; the others; the pairs."""
    texts = [Tokenizer("words").tokens(text) for part in (0, 1) for text in study.part(part)]
    counts = collections.Counter(word for text in texts for word in text)
    nouns = sorted(word for word in one_meaning_nouns(wordnet) if counts[word] >= FEWEST_USES)
    np.random.default_rng(0).shuffle(nouns)
    pairs = list(zip(nouns[0::4], nouns[1::4], strict=False))
    merged = {word: "x".join(pair) for pair in pairs for word in pair}
    lines = (" ".join([merged.get(word, word) for word in text]) for text in texts)
    single = [word for word in nouns if word not in merged]
    return study.corpus("merged", lines), single, sorted(set(merged.values()))


@main.command()
@click.argument("wordnet", type=click.Path(exists=True, path_type=Path))
@tool_option
@seeds_option
@click.pass_obj
def splits(study: Study, wordnet: Path, tool: str, seeds: Sequence[int]) -> None:
    """How many one-meaning nouns, and merged pairs of them, have several senses."""
    corpus, single, merged = with_merged_pairs(study, wordnet)
    lists = {"nouns": single, "merged pairs": merged, "common words": list(COMMON_WORDS)}

    def run(seed: int) -> dict[str, float]:
        model = train(study, "merged", corpus, tool, seed)
        return {f"{len(words)} {name}": split_share(model, words) for name, words in lists.items()}

    show_means(f"split by {tool}", map(run, seeds))


@main.command()
@click.argument("wordnet", type=click.Path(exists=True, path_type=Path))
@click.argument("coarse_wsd", type=click.Path(exists=True, path_type=Path))
@tool_option
@seeds_option
@click.pass_obj
def labelled(
    study: Study, wordnet: Path, coarse_wsd: Path, tool: str, seeds: Sequence[int]
) -> None:
    """CoarseWSD-20 from all of the Wikipedia sample, and which nouns and test words are split."""
    nouns = one_meaning_nouns(wordnet)

    def run(seed: int) -> dict[str, float]:
        model = train(study, "65m", study.parts(*range(7)), tool, seed)
        rows = study.scores(SensesTask(), model, [coarse_wsd.resolve()])
        rand = {row.get("word"): row["value"] for row in rows}
        lists = {"Rand": TUNING_WORDS + HELD_OUT_WORDS, "held-out Rand": HELD_OUT_WORDS}
        found = {name: float(np.mean([rand[w] for w in words])) for name, words in lists.items()}
        counts = dict(zip(model.words, model.vocabulary.counts.tolist(), strict=True))
        frequent = [word for word in nouns if counts.get(word, 0) >= FEWEST_USES]
        found[f"{len(frequent)} nouns"] = split_share(model, frequent)
        return found | {w: split_share(model, [w]) for w in AMBIGUOUS_WORDS + PLAIN_WORDS}

    show_means(f"65M words, {tool}", map(run, seeds))


@main.command()
@click.option("--split", default="report")
@click.option("--topics", default=10)
@click.option("--dim", default=100)
@seeds_option
@click.pass_obj
def contexts(study: Study, split: str, topics: int, dim: int, seeds: Sequence[int]) -> None:
    """SCWS and WiC from all of the Wikipedia sample, and the senses of some words."""

    def run(seed: int) -> dict[str, float]:
        corpus, settings = study.parts(*range(7)), jetools.SteSettings(topics, dim, seed=seed)
        path = study.train(f"65m-ste-k{topics}-d{dim}-{seed}", corpus, settings, WORDS)
        model = jetools.load(path)
        for word in AMBIGUOUS_WORDS:
            for sense in model.senses(word, 6):
                click.echo(f"{word} {sense.share:.0%}: {' '.join(dict(sense.neighbors))}")
        scws = study.scores(jetools.ScwsTask(split=split), model, "scws/ratings.txt")
        wic = study.scores(jetools.WicTask(split=split), model, "wic")
        found = {f"SCWS {row['metric']}": row["value"] for row in scws}
        return (
            found | {f"WiC {row['method']}": row["value"] for row in wic} | {"CPU s": seconds(path)}
        )

    show_means("65M words", map(run, seeds))


if __name__ == "__main__":
    main()
