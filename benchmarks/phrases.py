"""`jetools phrases` against gensim's Phrases, by the known terms among the best 5,000 of each.

    python -m benchmarks.phrases WORDNET_DIR TITLES CORPUS...

A known term is a WordNet entry or an article's title. gensim gets the text already tokenized, with
a clause on each line, and is scored at the best of a grid of settings. Its time is that of one
pass and one export. `--search` also tries other connector words, and a second pass.
"""

import argparse
import csv
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.models.word2vec import LineSentence

import jetools
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.function_words import language_words
from jetools.formats.lines import read_lines

TOP = 5000
TOKENIZER = Tokenizer("unicode")
CONNECTORS = {
    "none": frozenset(),
    "gensim's": ENGLISH_CONNECTOR_WORDS,
    "stop words": frozenset(language_words("english")),
}
SCORINGS = {"default": 1e-9, "npmi": -1.0}  # with thresholds that let everything through
MIN_COUNTS = (5, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80)


def known_terms(wordnet: Path, titles: str) -> set[str]:
    names = [row["title"] for row in csv.DictReader(read_lines(titles), dialect="excel-tab")]
    for part in ("noun", "verb", "adj", "adv"):
        lines = read_lines(wordnet / f"index.{part}")
        names += [line.split()[0].replace("_", " ") for line in lines if line[0] != " "]
    separated = bytes(TOKENIZER.separate("\n".join(names).encode())).decode()
    return {" ".join(words) for line in separated.split("\n") if (words := line.split())[1:]}


def write_clauses(corpus: list[str], path: Path) -> None:
    with path.open("wb") as file:
        for block in Blocks(corpus, jetools.TextOptions(), jetools.Resources(1)):
            file.write(bytes(TOKENIZER.separate(block.text)).replace(b"\t", b"\n"))


def learn(sentences: Iterable[list[str]], connectors: str) -> Phrases:
    return Phrases(sentences, max_vocab_size=10**9, connector_words=CONNECTORS[connectors])


def scored(model: Phrases, scoring: str, min_count: int) -> dict[str, float]:
    scorer = Phrases(min_count=min_count, threshold=SCORINGS[scoring], scoring=scoring)
    model.scoring, model.min_count, model.threshold = scorer.scoring, min_count, scorer.threshold
    return {phrase.replace("_", " "): score for phrase, score in model.export_phrases().items()}


def best(scores: dict[str, float]) -> list[str]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:TOP]


class Thinned(dict[str, int]):
    """gensim's counts without the rare ones, for a quick search. Its scores use the full size."""

    def __init__(self, counts: dict[str, int], least: int) -> None:
        super().__init__((key, count) for key, count in counts.items() if count >= least)
        self.size = len(counts)

    def __len__(self) -> int:
        return self.size


def run_gensim(clauses: Path, connectors: str, known: set[str], second_pass: bool) -> None:
    start = time.process_time()
    model = learn(LineSentence(str(clauses)), connectors)
    model.export_phrases()
    seconds = time.process_time() - start
    model.vocab = Thinned(model.vocab, MIN_COUNTS[0])
    hits, scoring, min_count = max(
        (len(known.intersection(best(scored(model, *settings)))), *settings)
        for settings in itertools.product(SCORINGS, MIN_COUNTS)
    )
    name = f"gensim, connectors: {connectors}, {scoring} scoring, min_count {min_count}"
    print(f"{name}\t{hits}\t{seconds:.1f}", flush=True)
    if second_pass:
        first = scored(model, scoring, min_count)
        model.threshold = first[best(first)[-1]]
        second = learn(model.freeze()[LineSentence(str(clauses))], connectors)
        # export_phrases would split the phrases of the first pass at their underscores.
        second.scoring, second.min_count, second.threshold = (
            model.scoring,
            min_count,
            model.threshold,
        )
        found = second.find_phrases(model.freeze()[LineSentence(str(clauses))])
        both = first | {phrase.replace("_", " "): score for phrase, score in found.items()}
        print(f"the same, with a second pass\t{len(known.intersection(best(both)))}\t")


def run_jetools(name: str, arguments: list[str], known: set[str]) -> None:
    """The whole command, with the start of Python."""
    command = [str(Path(sys.executable).with_name("jetools")), "phrases", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    lines = subprocess.check_output([*command, f"--top={TOP}", "--threads=1", "-q"], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    hits = len(known.intersection(line.split("\t")[0] for line in lines.splitlines()))
    print(f"jetools, {name}\t{hits}\t{seconds:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("titles")
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--search", action="store_true")
    given = parser.parse_args()
    known = known_terms(given.wordnet, given.titles)
    print("tool\tknown terms\tCPU seconds")
    with tempfile.TemporaryDirectory() as folder:
        write_clauses(given.corpus, clauses := Path(folder, "clauses.txt"))
        run_jetools("from raw text", [*given.corpus, "--tokenizer=unicode"], known)
        run_jetools("from gensim's input", [str(clauses)], known)
        for connectors in CONNECTORS if given.search else ["stop words"]:
            run_gensim(clauses, connectors, known, given.search and connectors == "stop words")


if __name__ == "__main__":
    main()
