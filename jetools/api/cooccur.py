"""Text and a vocabulary to co-occurrence records."""

import itertools

from jetools.cooccur.run import count_corpus
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources


def count_cooccurrences(
    corpus: Corpus,
    output: Location,
    *,
    vocab: Location,
    settings: CooccurSettings | None = None,
    tokenizer: str | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Count the pairs of words that share a window, as `jetools cooccur` does.

    Args:
        corpus: One or more paths or URIs, or an iterable of token lists.
        output: Where to write the records.
        vocab: The vocabulary. Other words are dropped before the windows are taken.
        settings: The window, and the format of the records.
        tokenizer: The tokenizer of a GloVe vocabulary, which cannot record one.
        text: How files are read, and which shard of them.
        resources: The threads, memory and temporary folder.
    """
    settings, text = settings or CooccurSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    sources = as_sources(corpus)
    with open_output(output, itertools.chain([vocab], corpus_files(sources, text))) as stream:
        count_corpus(sources, stream, vocab, tokenizer, settings, text, resources)
