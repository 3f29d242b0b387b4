"""Text to a list of its multi-word terms."""

import itertools
import json

from jetools.corpus.phrases.finding import find_phrases
from jetools.corpus.phrases.ranking import Phrase
from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import AUTO, PhraseSettings, TextOptions, stop_lists
from jetools.corpus.vocabulary.stopwords import stopword_files
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import Resources

_LINES_AT_ONCE = 1 << 12


def phrases(
    corpus: Corpus,
    output: Location,
    *,
    settings: PhraseSettings | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
    as_json: bool = False,
) -> None:
    """Write the phrases of `corpus`, best first, as lines of words, count and score.

    Args:
        corpus: Paths or URIs of files, folders or archives, or an iterable of documents.
        output: The file to write, or "-" for standard output.
        settings: How frequent, long and strongly bound a phrase must be.
        text: How to read the corpus.
        resources: The bounds on threads and memory.
        as_json: Write a JSON object on each line, in place of cells between tabs.
    """
    settings, text = settings or PhraseSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    sources = as_sources(corpus)
    lists = stopword_files(name for name in stop_lists(settings.stopwords) if name != AUTO)
    inputs = itertools.chain(corpus_files(sources, text), lists)
    with open_output(output, inputs, binary=False) as stream:
        found, written = find_phrases(sources, settings, text, resources), 0
        lines = map(_as_json if as_json else _as_row, found)
        while batch := list(itertools.islice(lines, _LINES_AT_ONCE)):
            stream.write("".join(batch).encode())
            written += len(batch)
    advice = "" if written else "; a lower --min-count or --min-npmi would admit weaker ones"
    note(f"found {counted(written, 'phrase')}{advice}")


def _as_row(phrase: Phrase) -> str:
    return f"{phrase.words}\t{phrase.occurrences}\t{phrase.score:.4f}\n"


def _as_json(phrase: Phrase) -> str:
    row = {"phrase": phrase.words, "count": phrase.occurrences, "score": round(phrase.score, 4)}
    return json.dumps(row, ensure_ascii=not phrase.words.isprintable()) + "\n"
