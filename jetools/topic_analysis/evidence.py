"""One pass over a corpus for what it shows of the topics: quotations, coherence and mixtures."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

from jetools.corpus.batches import TokenBatch
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.corpus.tokens.advice import with_advice
from jetools.runtime.arrays import Doubles, Floats
from jetools.runtime.resources import Resources
from jetools.ste.inference.streaming import DocumentGroup
from jetools.topic_analysis.quality import CoherenceCounter
from jetools.topic_analysis.quotes import QuoteFinder
from jetools.topic_analysis.topic_model import TopicModel

# It is shown each block of a corpus in order, with the block's known words.
Observer = Callable[[Piece, TokenBatch], None]


@dataclasses.dataclass(frozen=True)
class Evidence:
    """For each shown topic. A quotation alternates plain and marked strings.

    `located` has the number and name of the typical documents that were where the model says.
    """

    quotations: list[list[list[str]]]
    coherence: Doubles
    located: set[tuple[int, str]]


def read_evidence(
    view: TopicModel,
    corpus: Corpus,
    text: TextOptions,
    resources: Resources,
    quotations: int,
    fields: Sequence[str] = (),
    collect: Callable[[DocumentGroup, Floats], None] | None = None,
    observers: Sequence[Observer] = (),
) -> Evidence:
    """Read `corpus` once, for each topic's coherence and so many `quotations`.

    `collect` gets all documents in order, with their `fields` and their shares of the shown topics.
    The `observers` see a block before `collect` gets its documents.
    """
    finder, counter = QuoteFinder(view, quotations), CoherenceCounter(view)
    vocabulary = view.vocabulary
    blocks = Blocks(corpus, text, resources, vocabulary.text_field, named=True, fields=fields)

    def batches() -> Iterator[TokenBatch]:
        pieces = with_advice(blocks, vocabulary.tokenization)
        for block, ids, ends in view.encoder.blocks(pieces, blocks.plan.workers):
            batch = TokenBatch(ids, ends, block.names, block.fields)
            for observe in (finder.observe, *observers):
                observe(block, batch)
            yield batch

    for group, shares in view.read(batches(), resources, collect is not None, counter.add):
        if collect and shares is not None:
            collect(group, shares)
    return Evidence(finder.quotations(blocks.label), counter.coherence(), finder.located)
