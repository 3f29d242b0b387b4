"""A corpus as batches of word ids, or as whole documents."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from jetools.corpus.reading.blocks import Blocks, ReadingPlan
from jetools.corpus.reading.documents import FieldValues
from jetools.corpus.reading.sources import Corpus as Corpus
from jetools.corpus.reading.sources import Source as Source
from jetools.corpus.settings import TextField, TextOptions
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, Ids
from jetools.runtime.resources import Resources


@dataclasses.dataclass(frozen=True)
class TokenBatch:
    """`ends` has the offset in `ids` at which each document ends, and `names` one name per end.

    The ids after the last end belong to a document that goes on in the next batch.
    `fields` has an entry per end if any were asked for. An empty or missing value is absent.
    """

    ids: Ids
    ends: Counts
    names: list[str] | None
    fields: Sequence[FieldValues] = ()


def reader_memory(vocabulary: Vocabulary, resources: Resources) -> int:
    """The bytes to set aside for `read_token_batches`."""
    return IdTable.memory(len(vocabulary)) + ReadingPlan.within(resources).memory


def read_token_batches(
    sources: Corpus,
    vocabulary: Vocabulary,
    text: TextOptions,
    resources: Resources,
    names: bool = False,
    keep_unknown: bool = False,
    fields: Iterable[str] = (),
    mark_breaks: bool = False,
) -> Iterator[TokenBatch]:
    """Tokens outside the vocabulary are dropped, or with `keep_unknown` get `len(vocabulary)`.

    `fields` names the columns or JSON keys whose values each document is to carry.
    With `keep_unknown` and `mark_breaks`, punctuation too gets `len(vocabulary)`.
    """
    blocks = Blocks(sources, text, resources, vocabulary.text_field, names, fields)
    return encode_blocks(blocks, vocabulary, names, keep_unknown, mark_breaks)


def encode_blocks(
    blocks: Blocks,
    vocabulary: Vocabulary,
    names: bool = False,
    keep_unknown: bool = False,
    mark_breaks: bool = False,
) -> Iterator[TokenBatch]:
    """`read_token_batches`, for a caller that wants to ask `blocks` what was read."""
    pieces = with_advice(blocks, vocabulary.tokenization, choosing=False)
    encoded = vocabulary.encoder(keep_unknown, mark_breaks).blocks(pieces, blocks.plan.workers)
    return (
        TokenBatch(ids, ends, block.names if names else None, block.fields)
        for block, ids, ends in encoded
    )


def read_documents(
    sources: Corpus,
    text: TextOptions,
    resources: Resources | None = None,
    usual_field: TextField = None,
) -> Iterator[tuple[str, str]]:
    """Each document's name and its text on one line. `usual_field` is the vocabulary's."""
    blocks = Blocks(sources, text, resources or Resources(), usual_field, named=True)
    return ((document.name, document.text.decode()) for document in blocks.documents())
