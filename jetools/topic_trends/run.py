"""The steps of `trends`: read the corpus once, make the groups, and compare them."""

import functools
from collections.abc import Sequence

import numpy as np

from jetools.corpus.batches import read_token_batches
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import TopicModel
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.topic_trends import changes
from jetools.topic_trends.adjusting import Covariate, adjusted_shares, adjusting_memory
from jetools.topic_trends.columns import Column, read_columns
from jetools.topic_trends.contexts import NEIGHBORS_THREAD_BYTES, Contexts, word_counts
from jetools.topic_trends.groups import Bin, Grouping
from jetools.topic_trends.rows import (
    FEW_DOCUMENTS,
    UNASSIGNED,
    AdjustedTrend,
    TopicTrend,
    WordChange,
    WordInGroup,
)
from jetools.topic_trends.shares import NORMAL_QUANTILE, SHARES_BYTES, SIGNIFICANCE, group_shares
from jetools.topic_trends.store import DocumentStore

# A field to adjust for gets a term for each of at most so many numbers or periods.
MOST_LEVELS = 30
# The neighbours of a word are those of its uses in at most so many documents of each group.
NEIGHBOR_DOCUMENTS = 2000


def fill(
    store: DocumentStore, view: TopicModel, corpus: Corpus, text: TextOptions, resources: Resources
) -> None:
    """Reads the corpus into `store`. Shares are fitted only if it keeps them."""
    batches = read_token_batches(
        corpus, view.vocabulary, text, resources, names=True, fields=store.wanted_fields
    )
    for group, shares in view.read(batches, resources, infer=bool(store.columns)):
        store.add(group, shares)
    store.filter.check()
    store.filter.describe()


def make_groups(
    store: DocumentStore, count: int, bin: Bin | None, date_format: str | None
) -> tuple[Grouping, list[Covariate]]:
    """The groups of the store's first `count` fields, and its other fields as covariates."""
    by, held = store.fields[:count], store.fields[count:]
    # The format may be meant for a field to adjust for, so then no one field must fit it.
    columns = read_columns(by, bin, date_format, alone=count == 1 and not (held and date_format))
    groupings = [column.grouping(column.bin) for column in columns]
    for column, grouping in zip(columns, groupings, strict=True):
        if not column.bin and (cause := column.nearly_unique(grouping)):
            raise JetoolsError(cause)
        column.describe(grouping)
    grouping = functools.reduce(Grouping.crossed, groupings)
    covariates = [_covariate(Column(field, None, date_format, False)) for field in held]
    for covariate in covariates:
        grouping = grouping.without(covariate.missing)
    return store.counted(grouping, describe=True), covariates


def topic_trends(
    store: DocumentStore,
    view: TopicModel,
    grouping: Grouping,
    covariates: Sequence[Covariate],
    resources: Resources,
) -> list[TopicTrend]:
    """A row for each group and shown topic, and one for the group's unassigned text."""
    rows = len(grouping.groups) * store.columns
    working = adjusting_memory(store.columns) if covariates else SHARES_BYTES
    plan_memory(resources, Needs(f"a table of {rows:,} shares", fixed=working + 600 * rows))
    if covariates:
        fit = adjusted_shares(store, grouping, covariates)
        margins = NORMAL_QUANTILE * fit.effect_errors
        effects = [fit.effects, fit.effects - margins, fit.effects + margins]
        tables = [fit.means, fit.lows, fit.highs, *effects]
    else:
        found = group_shares(store, grouping.of_document, len(grouping.groups))
        tables = [found.means, found.lows, found.highs]
    if small := int((grouping.sizes < FEW_DOCUMENTS).sum()):
        warn(
            f"no interval holds for the {counted(small, 'group')} of under {FEW_DOCUMENTS} "
            "documents. Give a wider --bin, or compare larger groups."
        )
    row_of = AdjustedTrend if covariates else TopicTrend
    topics = [*view.names.items(), (None, UNASSIGNED)]
    numbers = np.stack(tables, axis=2).round(6).tolist()
    return [
        row_of(group.key, topic, share, low, high, size, label, group.name, *effect)
        for group, size, row in zip(grouping.groups, grouping.sizes.tolist(), numbers, strict=True)
        for (topic, label), (share, low, high, *effect) in zip(topics, row, strict=True)
    ]


def words_in_groups(
    store: DocumentStore,
    model: TopicModel,
    grouping: Grouping,
    words: Sequence[int],
    top: int,
    resources: Resources,
) -> list[WordInGroup]:
    """Each word's uses and `top` neighbours in each group."""
    ids, of_document, spellings = np.array(words), grouping.of_document, model.vocabulary.words
    documents = word_counts(store, of_document, ids, once=True)
    sizes = np.minimum(documents, NEIGHBOR_DOCUMENTS)
    what = f"comparing {counted(len(grouping.groups), 'group')}"
    plan = plan_memory(
        resources, Needs(what, Contexts.memory(model, sizes), NEIGHBORS_THREAD_BYTES)
    )
    contexts = Contexts(model.context_space(), store, of_document, ids, documents, sizes)
    nearest = list(contexts.neighbors(top, plan.threads))
    counts = word_counts(store, of_document, ids).tolist()
    return [
        WordInGroup(
            group.key,
            spellings[word],
            uses[place],
            [spellings[other] for other in others[place].tolist() if other >= 0],
            [round(cosine, 6) for cosine in cosines[place][others[place] >= 0].tolist()],
            group.name,
        )
        for place, word in enumerate(words)
        for group, uses, (others, cosines) in zip(grouping.groups, counts, nearest, strict=True)
    ]


def compare_words(
    store: DocumentStore, model: TopicModel, of_document: Counts, resources: Resources
) -> tuple[Contexts, changes.Changes, int]:
    """The contexts of the commonest words, their changes, and the threads that fit beside them."""
    words, groups = changes.words_to_try(model, store, of_document), int(of_document.max()) + 1
    plan_memory(resources, Needs("comparing words", fixed=32 * groups * len(words)))
    documents = word_counts(store, of_document, words, once=True)
    sizes, (fixed, each) = changes.sample_sizes(documents), changes.changes_memory(model, groups)
    fixed, each = fixed + Contexts.memory(model, sizes), max(each, NEIGHBORS_THREAD_BYTES)
    threads = plan_memory(resources, Needs("comparing words", fixed, each)).threads
    contexts = Contexts(model.context_space(), store, of_document, words, documents, sizes)
    return contexts, changes.find_changes(contexts, threads), threads


def changed_words(
    store: DocumentStore, model: TopicModel, grouping: Grouping, count: int, resources: Resources
) -> list[WordChange]:
    """The `count` words whose use differs most between the groups."""
    contexts, found, _ = compare_words(store, model, grouping.of_document, resources)
    if not len(found.places):
        raise JetoolsError(
            f"no word can be compared by {grouping.field!r}: it needs {changes.FEWEST_DOCUMENTS} "
            "different documents, in two or more groups that each have at least two. Give another "
            "--bin, or more documents."
        )
    significant = int((found.p_values <= SIGNIFICANCE).sum())
    note(f"tried {counted(len(found.places), 'word')}; {significant:,} differ at p ≤ 0.05")
    numbers = np.column_stack([found.scores, found.p_values, found.lows, found.highs]).round(6)
    rows = zip(contexts.words[found.places[:count]], numbers.tolist(), strict=False)
    return [WordChange(model.vocabulary.words[word], *row) for word, row in rows]


def _covariate(column: Column) -> Covariate:
    bin = column.bin_for(MOST_LEVELS)
    grouping, linear = column.grouping(bin), column.kind == "numbers" and bin is not None
    column.describe(grouping, "adjusting for them as a straight line" if linear else "")
    if linear:
        return Covariate(column.field, column.numbers())
    if cause := column.nearly_unique(grouping):
        raise JetoolsError(cause)
    return Covariate(column.field, grouping)
