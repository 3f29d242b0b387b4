"""Text to a vocabulary."""

import itertools

from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions, VocabSettings, stop_lists
from jetools.corpus.vocabulary.counting import count_words
from jetools.corpus.vocabulary.stopwords import stopword_files
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.train.text import load_base


def vocab(
    corpus: Corpus,
    output: Location,
    *,
    settings: VocabSettings | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Count the words of a corpus, and write its vocabulary.

    Args:
        corpus: One or more files, folders or URIs, or an iterable of token lists.
        output: Where to write the vocabulary.
        settings: How the text is cut into tokens, and which words are kept.
        text: How the corpus's files are read.
        resources: The threads, memory and temporary folder to use.
    """
    settings, text = settings or VocabSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    sources = as_sources(corpus)
    lists = [*stopword_files(stop_lists(settings.stopwords)), settings.phrases, settings.extend]
    inputs = itertools.chain(corpus_files(sources, text), lists)
    with (
        open_output(output, inputs, binary=settings.format != "glove") as stream,
        count_words(sources, settings, text, resources, load_base(settings, resources)) as result,
    ):
        result.write(stream, settings.format)
