"""Loads a vocabulary from any file that holds one."""

from jetools.corpus.decoding import read_lines
from jetools.corpus.options import TOKENIZERS, check_choice
from jetools.corpus.vocabulary import Vocabulary
from jetools.formats.container import Container, ContainerReader, is_container
from jetools.formats.glove_vocabulary import parse_glove_vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.inputs import Input, open_input
from jetools.runtime.locations import Location

_KINDS_WITH_WORDS = ("vocabulary", "records", "wemap", "ste")


def load_vocabulary(location: Location, tokenizer: str | None = None) -> Vocabulary:
    """Ours, the one inside records or a model, or GloVe's, which alone needs a `tokenizer`."""
    with open_input(location) as source:
        return read_vocabulary(source, tokenizer)


def read_vocabulary(source: Input, tokenizer: str | None = None) -> Vocabulary:
    if tokenizer is not None:
        check_choice("--tokenizer", tokenizer, TOKENIZERS)
    if not is_container(source):
        words, counts = parse_glove_vocabulary(read_lines(source), source.label)
        return Vocabulary(words, counts, tokenizer or "whitespace")
    reader = ContainerReader(source, _KINDS_WITH_WORDS)
    arrays = reader.arrays(mapped=True)
    if reader.kind != "records":  # the records themselves may run to terabytes
        reader.finish()
    vocabulary = Vocabulary.from_container(
        Container(reader.label, reader.kind, reader.header, arrays)
    )
    if vocabulary.tokenizer not in TOKENIZERS:
        raise JetoolsError(
            f"{source.label}: made with the tokenizer {vocabulary.tokenizer!r}, which this "
            "jetools lacks. Upgrade jetools."
        )
    if "shard" in vocabulary.options:
        raise JetoolsError(
            f"{source.label}: it holds the words of one shard. Sum all the shards with "
            "`jetools merge`, and give the result."
        )
    if tokenizer not in (None, vocabulary.tokenizer):
        raise UsageError(
            f"{source.label}: it was counted with --tokenizer {vocabulary.tokenizer}, not "
            f"{tokenizer}. Leave --tokenizer out."
        )
    return vocabulary
