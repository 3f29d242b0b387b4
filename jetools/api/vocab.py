"""Text to a vocabulary."""

import collections
from collections.abc import Iterable

import numpy as np

from jetools.corpus.options import TextOptions, VocabSettings
from jetools.corpus.reader import Source, read_documents
from jetools.corpus.tokenizers import tokenize
from jetools.corpus.vocabulary import Vocabulary
from jetools.formats.container import write_container
from jetools.formats.glove_vocabulary import write_glove_vocabulary
from jetools.runtime.locations import Location
from jetools.runtime.outputs import open_output
from jetools.runtime.resources import Resources


def vocab(
    corpus: Iterable[Source],
    output: Location,
    *,
    settings: VocabSettings | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> None:
    settings = settings or VocabSettings()
    with open_output(output, binary=settings.format != "glove") as stream:
        seen: collections.Counter[str] = collections.Counter()
        for _, document in read_documents(corpus, text or TextOptions()):
            seen.update(tokenize(document, settings.tokenizer))
        kept = sorted((-n, word) for word, n in seen.items() if n >= settings.min_count)
        words = [word for _, word in kept[: settings.max_vocab]]
        counts = np.array([seen[word] for word in words], np.int64)
        if settings.format == "glove":
            write_glove_vocabulary(stream, words, counts)
        else:
            vocabulary = Vocabulary(words, counts, settings.tokenizer)
            write_container(stream, "vocabulary", vocabulary.header(), vocabulary.arrays())
