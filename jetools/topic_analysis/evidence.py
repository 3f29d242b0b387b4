"""One pass over a corpus for what it shows of the topics: quotations, coherence and mixtures."""

import dataclasses
from collections.abc import Callable, Sequence

from jetools.corpus.batches import encode_blocks
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.runtime.arrays import Doubles, Floats
from jetools.runtime.resources import Resources
from jetools.senses.examples import ExampleFinder
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.inference.streaming import DocumentGroup, map_groups
from jetools.ste.inference.workload import Workload
from jetools.topic_analysis.quality import CoherenceCounter
from jetools.topic_analysis.quotes import QuotedBlocks, QuoteFinder
from jetools.topic_analysis.view import TopicView


@dataclasses.dataclass(frozen=True)
class Evidence:
    """For each shown topic. A quotation alternates plain and marked strings.

    `located` has the number and name of the typical documents that were where the model says.
    """

    quotations: list[list[list[str]]]
    coherence: Doubles
    located: set[tuple[int, str]]


def read_evidence(
    view: TopicView,
    corpus: Corpus,
    text: TextOptions,
    resources: Resources,
    quotations: int,
    fields: Sequence[str] = (),
    collect: Callable[[DocumentGroup, Floats], None] | None = None,
    examples: ExampleFinder | None = None,
) -> Evidence:
    """`collect` gets all documents in order, with their shares of the shown topics.

    `examples` is shown the text too.
    """
    model = view.model
    finder, counter = QuoteFinder(view, quotations), CoherenceCounter(view)
    workload = Workload(model, resources)
    blocks = QuotedBlocks(
        [finder.observe, *([examples.observe] if examples else [])],
        corpus,
        text,
        resources,
        model.vocabulary.text_field,
        fields=fields,
    )
    inferencer = Inferencer(model) if collect else None

    def infer(group: DocumentGroup) -> tuple[DocumentGroup, Floats | None]:
        return group, view.combine(inferencer.mixtures(group.spans)) if inferencer else None

    batches = encode_blocks(blocks, model.vocabulary, names=True)
    for group, shares in map_groups(infer, model, batches, workload):
        counter.add(group.spans)
        if collect and shares is not None:
            collect(group, shares)
    return Evidence(finder.quotations(blocks.label), counter.coherence(), finder.located)
