"""Topics and word use by period or group."""

from collections.abc import Iterable

from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import Model, as_model_with_topics, as_tokens
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import check_range
from jetools.runtime.resources import Resources
from jetools.topic_analysis.labels import Labels
from jetools.topic_trends import run
from jetools.topic_trends.groups import check_date_format, parse_bin
from jetools.topic_trends.rows import TopicTrend, WordChange, WordInGroup
from jetools.topic_trends.store import DocumentStore


def trends(
    model: Model | Location,
    corpus: Corpus,
    *,
    by: str,
    bin: str | float | None = None,
    date_format: str | None = None,
    word: str | Iterable[str] = (),
    changed: int | None = None,
    top: int = 10,
    labels: Labels | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[TopicTrend] | list[WordInGroup] | list[WordChange]:
    """Each topic's share in each group of documents that the field `by` defines.

    With `word`, that word's `top` neighbours in each group instead; with `changed`, so many words
    whose use differs most between the groups. `bin` is a width, "year", "month" or "day", and
    `date_format` says how the field writes dates, as for strptime. `labels` names, merges and hides
    topics. `model` is an STE model or its file, and `text` says how to read `corpus`.
    """
    text, resources = text or TextOptions(), resources or Resources()
    asked, width = list(as_tokens(() if word is None else word)), parse_bin(bin)
    check_date_format(date_format)
    check_range("--top", top, 1, 2**31)
    if changed is not None:
        check_range("--changed", changed, 1, 2**31)
        if asked:
            raise UsageError("--word and --changed give different tables. Give one of them.")
    model = as_model_with_topics(model, resources)
    view, of_words = model.topic_model("`trends`", labels), bool(asked or changed)
    words = list(dict.fromkeys(model.table.require(one) for one in asked))
    topics = 0 if of_words else len(view)
    with DocumentStore([by], topics, len(model), of_words, resources) as store:
        grouping = run.read_groups(store, view, corpus, width, date_format, text, resources)
        if asked:
            return run.words_in_groups(store, view, grouping, words, top, resources)
        if changed:
            return run.changed_words(store, view, grouping, changed, resources)
        return run.topic_trends(store, view, grouping, resources)
