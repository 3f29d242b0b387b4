"""One pass over a corpus for what it shows of the topics: quotations, coherence and mixtures."""

import dataclasses
from collections.abc import Callable, Sequence

from jetools.corpus.batches import encode_blocks
from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.runtime.arrays import Doubles, Floats
from jetools.runtime.resources import Resources
from jetools.senses.examples import ExampleFinder
from jetools.ste.inference.streaming import DocumentGroup
from jetools.topic_analysis.quality import CoherenceCounter
from jetools.topic_analysis.quotes import QuotedBlocks, QuoteFinder
from jetools.topic_analysis.topic_model import TopicModel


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
    examples: ExampleFinder | None = None,
) -> Evidence:
    """Read `corpus` once, for each topic's coherence and so many `quotations`.

    `collect` gets all documents in order, with their `fields` and their shares of the shown topics.
    `examples` observes the text in the same pass.
    """
    finder, counter = QuoteFinder(view, quotations), CoherenceCounter(view)
    observers: list[Callable[[Piece], None]] = [
        finder.observe,
        *([examples.observe] if examples else []),
    ]
    text_field = view.vocabulary.text_field
    blocks = QuotedBlocks(observers, corpus, text, resources, text_field, fields=fields)
    batches = encode_blocks(blocks, view.vocabulary, names=True)
    for group, shares in view.read(batches, resources, infer=collect is not None):
        counter.add(group.spans)
        if collect and shares is not None:
            collect(group, shares)
    return Evidence(finder.quotations(blocks.label), counter.coherence(), finder.located)
