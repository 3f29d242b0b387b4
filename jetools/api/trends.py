"""Topics and word use by period or group."""

from collections.abc import Iterable

from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import Model, as_ste
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.options import check_range
from jetools.runtime.resources import Resources
from jetools.topic_analysis.labels import Labels
from jetools.topic_analysis.view import TopicView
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
    whose use differs most between the groups. `bin` is a width, "year", "month" or "day".
    """
    text, resources = text or TextOptions(), resources or Resources()
    asked, width = [word] if isinstance(word, str) else list(word or ()), parse_bin(bin)
    check_date_format(date_format)
    check_range("--top", top, 1, 2**31)
    if changed is not None:
        check_range("--changed", changed, 1, 2**31)
        if asked:
            raise UsageError("--word and --changed give different tables. Give one of them.")
    ste = as_ste(model, resources)
    view, of_words = TopicView(ste, labels), bool(asked or changed)
    if asked:
        table = (
            model if isinstance(model, Model) else Model(ste, "ste", display_name(model))
        ).table
        words = list(dict.fromkeys(map(table.require, asked)))
    topics = 0 if of_words else len(view)
    with DocumentStore([by], topics, len(ste.vocabulary), of_words, resources) as store:
        grouping = run.read_groups(store, view, corpus, width, date_format, text, resources)
        if asked:
            return run.words_in_groups(store, ste, grouping, words, top, resources)
        if changed:
            return run.changed_words(store, ste, grouping, changed, resources)
        return run.topic_trends(store, view, grouping, resources)
