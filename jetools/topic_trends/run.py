"""The steps of `trends`: read the corpus once, make the groups, and compare them."""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.batches import read_token_batches
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import TopicModel
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.senses.contexts import ContextSpace, space_bytes
from jetools.topic_trends import changes
from jetools.topic_trends.contexts import WordsByGroup
from jetools.topic_trends.groups import PERIODS, Bin, Column, Grouping
from jetools.topic_trends.rows import TopicTrend, WordChange, WordInGroup
from jetools.topic_trends.shares import SHARES_BYTES, group_shares
from jetools.topic_trends.store import DocumentStore


def read_groups(
    store: DocumentStore,
    view: TopicModel,
    corpus: Corpus,
    bin: Bin | None,
    date_format: str | None,
    text: TextOptions,
    resources: Resources,
) -> Grouping:
    """Fills `store`, which has one field. Mixtures are fitted only if it has topics."""
    [collected] = store.fields
    batches = read_token_batches(
        corpus, view.vocabulary, text, resources, names=True, fields=[collected.field]
    )
    for group, shares in view.read(batches, resources, infer=bool(store.topic_count)):
        store.add(group, shares)
    column = Column(collected, date_format, bin in PERIODS, insists=bool(bin or date_format))
    if bin and column.kind == "categories":
        raise column.refuse_categories()
    grouping = store.without_empty(column.grouping(bin))
    column.describe(grouping)
    store.warn_of_empty()
    return grouping


def topic_trends(
    store: DocumentStore, view: TopicModel, grouping: Grouping, resources: Resources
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
    model: TopicModel,
    grouping: Grouping,
    words: Sequence[int],
    top: int,
    resources: Resources,
) -> list[WordInGroup]:
    groups, spellings = grouping.groups, model.vocabulary.words
    needed = space_bytes(len(model.vocabulary), model.dim) + WordsByGroup.memory(
        model, len(groups), len(words)
    )
    plan_memory(resources, Needs(f"comparing {counted(len(groups), 'group')}", fixed=needed))
    found = WordsByGroup(model.context_space(), store, grouping.of_document, np.array(words))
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
    store: DocumentStore, model: TopicModel, of_document: Counts, resources: Resources
) -> tuple[ContextSpace, changes.Changes]:
    fixed = space_bytes(len(model.vocabulary), model.dim) + changes.changes_memory(
        model, store.tokens
    )
    plan = plan_memory(resources, Needs("comparing words", fixed, changes.thread_memory(model)))
    space, words = model.context_space(), changes.words_to_try(model, store)
    return space, changes.find_changes(space, store, of_document, words, plan.threads)


def changed_words(
    store: DocumentStore, model: TopicModel, grouping: Grouping, count: int, resources: Resources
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
