"""The steps of `trends`: read the corpus once, make the groups, and compare them."""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.batches import read_token_batches
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.senses.contexts import ContextSpace
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.inference.streaming import DocumentGroup, map_groups
from jetools.ste.inference.workload import Workload
from jetools.ste.model import SteModel
from jetools.topic_analysis.view import TopicView
from jetools.topic_trends import changes
from jetools.topic_trends.contexts import WordsByGroup
from jetools.topic_trends.groups import PERIODS, Bin, Column, Grouping
from jetools.topic_trends.rows import TopicTrend, WordChange, WordInGroup
from jetools.topic_trends.shares import SHARES_BYTES, group_shares
from jetools.topic_trends.store import DocumentStore


def read_groups(
    store: DocumentStore,
    view: TopicView,
    corpus: Corpus,
    bin: Bin | None,
    date_format: str | None,
    text: TextOptions,
    resources: Resources,
) -> Grouping:
    """Fills `store`, which has one field. Mixtures are fitted only if it has topics."""
    model, [collected] = view.model, store.fields
    workload = Workload(model, resources)
    inferencer = Inferencer(model) if store.topic_count else None

    def infer(group: DocumentGroup) -> tuple[DocumentGroup, Floats | None]:
        return group, view.combine(inferencer.mixtures(group.spans)) if inferencer else None

    batches = read_token_batches(
        corpus, model.vocabulary, text, resources, names=True, fields=[collected.field]
    )
    for group, shares in map_groups(infer, model, batches, workload):
        store.add(group, shares)
    column = Column(collected, date_format, bin in PERIODS, insists=bool(bin or date_format))
    if bin and column.kind == "categories":
        raise column.refuse_categories()
    grouping = store.without_empty(column.grouping(bin))
    column.describe(grouping)
    store.warn_of_empty()
    return grouping


def topic_trends(
    store: DocumentStore, view: TopicView, grouping: Grouping, resources: Resources
) -> list[TopicTrend]:
    rows = len(grouping.groups) * len(view)
    plan_memory(resources, Needs(f"a table of {rows:,} shares", fixed=SHARES_BYTES + 400 * rows))
    found = group_shares(store, grouping.of_document, len(grouping.groups))
    numbers = np.stack([found.means, found.lows, found.highs], axis=2).round(6).tolist()
    return [
        TopicTrend(group.key, topic, share, low, high, size, view.names[topic], group.name)
        for group, size, row in zip(grouping.groups, found.documents.tolist(), numbers, strict=True)
        for topic, (share, low, high) in zip(view.topics, row, strict=True)
    ]


def words_in_groups(
    store: DocumentStore,
    model: SteModel,
    grouping: Grouping,
    words: Sequence[int],
    top: int,
    resources: Resources,
) -> list[WordInGroup]:
    groups, spellings = grouping.groups, model.vocabulary.words
    needed = ContextSpace.memory(model) + WordsByGroup.memory(model, len(groups), len(words))
    plan_memory(resources, Needs(f"comparing {counted(len(groups), 'group')}", fixed=needed))
    found = WordsByGroup(
        ContextSpace(model.vocabulary, model.word_vectors()),
        store,
        grouping.of_document,
        np.array(words),
    )
    nearest = [list(found.neighbors(group, top)) for group in range(len(groups))]
    return [
        WordInGroup(
            group.key,
            spellings[word],
            int(found.counts[row, column]),
            [spellings[other] for other, _ in nearest[row][column]],
            [round(cosine, 6) for _, cosine in nearest[row][column]],
            group.name,
        )
        for column, word in enumerate(words)
        for row, group in enumerate(groups)
    ]


def compare_words(
    store: DocumentStore, model: SteModel, of_document: Counts, resources: Resources
) -> tuple[ContextSpace, changes.Changes]:
    fixed = ContextSpace.memory(model) + changes.changes_memory(model, store.tokens)
    plan = plan_memory(resources, Needs("comparing words", fixed, changes.thread_memory(model)))
    space, words = (
        ContextSpace(model.vocabulary, model.word_vectors()),
        changes.words_to_try(model, store),
    )
    return space, changes.find_changes(space, store, of_document, words, plan.threads)


def changed_words(
    store: DocumentStore, model: SteModel, grouping: Grouping, count: int, resources: Resources
) -> list[WordChange]:
    _, found = compare_words(store, model, grouping.of_document, resources)
    if not len(found.words):
        raise JetoolsError(
            f"no word can be compared by {grouping.field!r}: it needs {changes.FEWEST_DOCUMENTS} "
            "documents, in two or more groups that each have at least two. Give another --bin, or "
            "more documents."
        )
    significant = int((found.p_values <= changes.SIGNIFICANCE).sum())
    note(f"tried {counted(len(found.words), 'word')}; {significant:,} differ at p ≤ 0.05")
    rows = zip(found.words[:count], found.scores.tolist(), found.p_values.tolist(), strict=False)
    return [WordChange(model.vocabulary.words[w], round(s, 6), round(p, 6)) for w, s, p in rows]
