"""Topics and word use by period or group."""

from collections.abc import Iterable, Mapping

from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import Model, as_model_with_topics, as_tokens
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import check_range
from jetools.runtime.resources import Resources
from jetools.topic_analysis.labels import Labels
from jetools.topic_trends import run
from jetools.topic_trends.fields import parse_where
from jetools.topic_trends.groups import check_date_format, parse_bin
from jetools.topic_trends.rows import TopicTrend, WordChange, WordInGroup
from jetools.topic_trends.store import DocumentStore


def trends(
    model: Model | Location,
    corpus: Corpus,
    *,
    by: str | Iterable[str],
    bin: str | float | None = None,
    date_format: str | None = None,
    where: str | Iterable[str] | Mapping[str, object] = (),
    adjust: str | Iterable[str] = (),
    word: str | Iterable[str] = (),
    changed: int | None = None,
    top: int = 10,
    labels: Labels | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[TopicTrend] | list[WordInGroup] | list[WordChange]:
    """Each topic's share in each group of documents, or how the groups use words.

    Args:
        model: An STE model, or its file.
        corpus: Files or folders whose documents have fields.
        by: The field that defines the groups, or two, for a group of each pair of values.
        bin: A width of ranges, or "year", "quarter", "month", "week" or "day".
        date_format: How dates are written: as for strptime, or "unix" or "excel".
        where: Keep only the documents with these values: texts such as "party=Whig", or a mapping.
        adjust: Fields to hold equal between the groups, by regression.
        word: Give these words' neighbours in each group instead.
        changed: Give so many words whose use differs most between the groups instead.
        top: The number of neighbours for `word`.
        labels: Names for the topics, which also merge and hide them.
        text: How to read `corpus`.
        resources: The threads and the memory to use.
    """
    text, resources = text or TextOptions(), resources or Resources()
    asked, width = list(as_tokens(() if word is None else word)), parse_bin(bin)
    fields, held, conditions = _fields(by), _fields(adjust), parse_where(where)
    of_words = bool(asked or changed)
    check_date_format(date_format)
    check_range("--top", top, 1, 2**31)
    if changed is not None:
        check_range("--changed", changed, 1, 2**31)
        if asked:
            raise UsageError("--word and --changed give different tables. Give one of them.")
    if not 1 <= len(fields) <= 2:
        raise UsageError("give --by once, or twice for a group of each pair of values.")
    if held and of_words:
        raise UsageError("--adjust is for shares. With --word or --changed, use --where instead.")
    if set(fields) & set(held):
        raise UsageError("a field cannot be given to both --by and --adjust. Leave one out.")
    model = as_model_with_topics(model, resources)
    view = model.topic_model("`trends`", labels)
    words = list(dict.fromkeys(model.table.require(one) for one in asked))
    kept = (0, len(model)) if of_words else (len(view) + 1, 0)
    with DocumentStore([*fields, *held], conditions, *kept, resources) as store:
        run.fill(store, view, corpus, text, resources)
        grouping, covariates = run.make_groups(store, len(fields), width, date_format)
        if asked:
            return run.words_in_groups(store, view, grouping, words, top, resources)
        if changed:
            return run.changed_words(store, view, grouping, changed, resources)
        return run.topic_trends(store, view, grouping, covariates, resources)


def _fields(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))
