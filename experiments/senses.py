"""Measures word senses, for docs/results.md."""

import collections
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

import jetools
from experiments.study import Study, seconds, seeds_option, show_means, study_group
from jetools.corpus.tokens.tokenizers import Tokenizer

FEWEST_USES = 200
# The regular endings that WordNet's own look-up undoes, and what takes their place.
ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))
COMMON_WORDS = ("important", "year", "also", "many", "people", "used", "known", "large")
AMBIGUOUS_WORDS = ("apple", "java", "cell", "bank", "party")
WORDS = jetools.VocabSettings(tokenizer="words", min_count=10)

main = study_group(__doc__)


def one_meaning_nouns(wordnet: Path) -> set[str]:
    """The nouns that have one synset, and none as another part of speech or word's inflection."""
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
    return {word for word in single if not is_inflected(word)}


def with_merged_pairs(study: Study, wordnet: Path, part: int) -> tuple[Path, list[str], list[str]]:
    """A part in which half of those nouns are merged in random pairs; the others; the pairs."""
    texts = [Tokenizer("words").tokens(text) for text in study.part(part)]
    counts = collections.Counter(word for text in texts for word in text)
    nouns = sorted(word for word in one_meaning_nouns(wordnet) if counts[word] >= FEWEST_USES)
    np.random.default_rng(part).shuffle(nouns)
    pairs = list(zip(nouns[0::4], nouns[1::4], strict=False))
    merged = {word: "x".join(pair) for pair in pairs for word in pair}
    lines = (" ".join([merged.get(word, word) for word in text]) for text in texts)
    single = [word for word in nouns if word not in merged]
    return study.corpus(f"merged-{part}", lines), single, sorted(set(merged.values()))


@main.command()
@click.argument("wordnet", type=click.Path(exists=True, path_type=Path))
@click.option("--part", default=0)
@click.option("--topics", "counts", type=int, multiple=True, default=(10, 20, 50))
@click.pass_obj
def splits(study: Study, wordnet: Path, part: int, counts: Sequence[int]) -> None:
    """How many one-meaning nouns, and merged pairs of them, have several senses."""
    corpus, single, merged = with_merged_pairs(study, wordnet, part)
    for topics in counts:
        settings = jetools.SteSettings(topics, seed=topics)
        model = jetools.load(study.train(f"merged-{part}-k{topics}", corpus, settings, WORDS))
        cells = []
        for name, words in ("nouns", single), ("merged pairs", merged), ("common", COMMON_WORDS):
            split = sum(len(model.senses(word, 1)) > 1 for word in words)
            cells.append(f"{split} of {len(words)} {name} ({split / len(words):.0%})")
        click.echo(f"{topics} topics: split {', '.join(cells)}")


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
