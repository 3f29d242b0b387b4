"""Loads a vocabulary from any file that holds one."""

from collections.abc import Iterator

from jetools.corpus.settings import AUTO
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary, check_room_for_words
from jetools.formats.container import Container, ContainerReader, is_container
from jetools.formats.glove_vocabulary import parse_glove_vocabulary
from jetools.formats.lines import read_lines
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources

_KINDS_WITH_WORDS = ("vocabulary", "records", "wemap", "ste")
_LINES_BETWEEN_CHECKS = 1 << 15


def load_vocabulary(
    location: Location, tokenizer: str | None = None, resources: Resources | None = None
) -> Vocabulary:
    """From a vocabulary, records or a model; or GloVe's file, for which `tokenizer` is meant."""
    with open_input(location) as source:
        return read_vocabulary(source, tokenizer, resources)


def read_vocabulary(
    source: Input, tokenizer: str | None = None, resources: Resources | None = None
) -> Vocabulary:
    given = Tokenizer("whitespace" if tokenizer in (None, AUTO) else str(tokenizer))
    if not is_container(source):
        words, counts = parse_glove_vocabulary(_lines_that_fit(source, resources), source.label)
        return Vocabulary(words, counts, given)
    reader = ContainerReader(source, _KINDS_WITH_WORDS, resources)
    arrays = reader.arrays(mapped=True)
    if reader.kind != "records":  # the records themselves may run to terabytes
        reader.finish()
    container = Container(reader.label, reader.kind, reader.header, arrays)
    check_room_for_words(container, resources)
    vocabulary = Vocabulary.from_container(container)
    if "shard" in vocabulary.options:
        raise JetoolsError(
            f"{source.label}: it holds the words of one shard. Sum all the shards with "
            "`jetools merge`, and give the result."
        )
    check_tokenizer(vocabulary, tokenizer, source.label)
    return vocabulary


def check_tokenizer(vocabulary: Vocabulary, named: str | None, label: str) -> None:
    """Refuses a --tokenizer other than the one that the file `label` records."""
    if named not in (None, AUTO, vocabulary.tokenizer):
        raise UsageError(
            f"{label}: it was counted with --tokenizer {vocabulary.tokenizer}, not {named}. "
            "Leave --tokenizer out."
        )


def _lines_that_fit(source: Input, resources: Resources | None) -> Iterator[str]:
    """GloVe's vocabulary does not say how long it is, so its size is watched as it grows."""
    for number, line in enumerate(read_lines(source), 1):
        if resources and number % _LINES_BETWEEN_CHECKS == 0:
            # Room for the dictionary of the words so far to double.
            resources.check_loading(64 * number, f"the first {number:,} words of {source.label}")
        yield line
