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
    """Put records in a random order for GloVe's trainer, as `jetools shuffle` does.

    Args:
        records: A file of records, ours or GloVe's.
        output: Where to write the shuffled records.
        vocab: The vocabulary of GloVe's records, if they are to be written as ours.
        tokenizer: The tokenizer of that vocabulary, if it is GloVe's too.
        settings: The seed, and the output's format.
        resources: The threads, memory and temporary folder.
    """
    settings, resources = settings or ShuffleSettings(), (resources or Resources()).beside(output)
    with open_output(output, [records, vocab]) as stream:
        wordless = NO_WORDS if settings.format == "glove" else None
        vocabulary = wordless if vocab is None else load_vocabulary(vocab, tokenizer, resources)
        with open_records(records, vocabulary, resources) as reader:
            shuffle_records(reader, stream, settings, resources)
