import itertools

import pytest

from jetools.api.vocab import vocab
from jetools.corpus.settings import VocabSettings
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.resources import Resources


@pytest.fixture
def count(write, tmp_path):
    """Counts a text at --min-count 1. Returns the vocabulary, whose file is then `count.path`."""
    numbers = itertools.count()

    def run(text, threads=1, **settings):
        run.path = tmp_path / f"vocab{next(numbers)}"
        chosen = VocabSettings(**{"min_count": 1, "tokenizer": "words", **settings})
        vocab(write("corpus", text), run.path, settings=chosen, resources=Resources(threads))
        return load_vocabulary(run.path)

    return run
