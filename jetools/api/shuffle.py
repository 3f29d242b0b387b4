"""Records to the same records in a random order."""

from jetools.cooccur.run import shuffle_records
from jetools.cooccur.settings import ShuffleSettings
from jetools.cooccur.stream import NO_WORDS, open_records
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources


def shuffle(
    records: Location,
    output: Location,
    *,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    settings: ShuffleSettings | None = None,
    resources: Resources | None = None,
) -> None:
    """Shuffle records. `vocab` and `tokenizer` are for turning GloVe's records into ours."""
    settings, resources = settings or ShuffleSettings(), (resources or Resources()).beside(output)
    with open_output(output, [records, vocab]) as stream:
        wordless = NO_WORDS if settings.format == "glove" else None
        vocabulary = wordless if vocab is None else load_vocabulary(vocab, tokenizer, resources)
        with open_records(records, vocabulary, resources) as reader:
            shuffle_records(reader, stream, settings, resources)
