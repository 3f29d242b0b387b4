"""The nearest words of a word, of each of its senses, or of a sum of words."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jetools.models import Model, Use, load_model
from jetools.runtime.arrays import AnyArray, unit_rows
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, warn
from jetools.runtime.options import check_choice, check_range
from jetools.runtime.resources import Resources
from jetools.ste.analysis.footprint import sense_bytes
from jetools.ste.analysis.senses import Sense, word_senses
from jetools.ste.inference.footprint import inference_bytes
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import MISSING


@dataclasses.dataclass(frozen=True)
class Neighborhood:
    """One sense of a word. Without senses, `topics` is empty, `share` is 1 and `sense` is None.

    `sense` counts a word's senses from 0, by falling share. `guessed` says that a word of the
    query is not in the vocabulary, so that its vector came from its spelling.
    """

    word: str
    topics: list[int]
    share: float
    neighbors: list[tuple[str, float]]
    sense: int | None = None
    guessed: bool = False


def neighbors(
    model: Model | Location,
    words: str | Iterable[str] | AnyArray | None = None,
    *,
    top: int = 10,
    topic: int | None = None,
    context: str | None = None,
    senses: bool = True,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
    plus: str | Iterable[str] = (),
    minus: str | Iterable[str] = (),
    unseen: str = "error",
) -> Iterator[Neighborhood]:
    """For STE, each sense of each word, or the one that `topic` or `context` picks.

    `words` may also be one vector. The unit vectors of `plus` are added to each word's, and those
    of `minus` taken from it; with no `words`, they alone are the query. `unseen` is "error",
    "skip" or "guess". Unknown words raise an error only after the known ones have been given.
    """
    check_range("--top", top, 1, 2**31)
    check_choice("--unseen", unseen, ("error", "skip", "guess"))
    plus, minus = list(_as_words(plus)), list(_as_words(minus))
    is_vector = isinstance(words, np.ndarray) and words.dtype.kind == "f"
    picks_sense, is_sum = (topic, context) != (None, None), bool(plus or minus)
    if picks_sense and (is_sum or is_vector):
        raise UsageError("--topic and --context pick a sense of one word. Leave them out of a sum.")
    if (is_vector and is_sum) or (words is None and not is_sum):
        raise UsageError("give one vector, or words with any to add and subtract.")
    senses = senses and not (is_sum or is_vector or (loading and loading.side))
    if isinstance(model, Model):
        model = model.reopened(loading)
    else:
        uses: list[Use] = [sense_bytes] if senses or picks_sense else []
        if context is not None:
            uses.append(inference_bytes)
        model = load_model(model, loading, resources, uses)
    if picks_sense:
        model.require_ste("telling senses apart")
    if isinstance(words, np.ndarray) and is_vector:
        yield Neighborhood("", [], 1.0, model.neighbors(words, top))
        return

    table, unknown = model.table, dict[str, None]()
    queries = [plus] if words is None else ([word, *plus] for word in _as_words(words))
    for added in queries:
        terms = [*added, *minus]
        if unseen == "guess" and MISSING in table.find_all(terms):
            table.prepare_guesses(resources or Resources())
        rows = table.vectors_for(terms, guess=unseen == "guess")
        if not rows.found.all():
            unknown.update((terms[place], None) for place in np.flatnonzero(~rows.found))
        elif is_sum or rows.guessed[0]:
            units = unit_rows(rows.vectors)
            query = units[: len(added)].sum(axis=0) - units[len(added) :].sum(axis=0)
            name = " - ".join([" + ".join(added), *minus]).lstrip()
            nearest = table.nearest(query, top, table.spellings_of(rows.ids[rows.known]))
            yield Neighborhood(name, [], 1.0, nearest, None, bool(rows.guessed.any()))
        elif picks_sense or (senses and model.has_topics):
            yield from _senses(model, int(rows.ids[0]), top, topic, context)
        else:
            word = model.words[rows.ids[0]]
            yield Neighborhood(word, [], 1.0, model.neighbors(word, top))
    if unknown and unseen == "skip":
        example = next(iter(unknown))
        warn(f"skipped {counted(len(unknown), 'word')} that the model lacks, such as {example!r}.")
    elif unknown:
        advice = "--unseen guess makes a vector from the spelling."
        if unseen == "guess":
            advice = "Spelling gives no guess either."
        raise table.unknown(list(unknown), advice)


def _as_words(words: str | Iterable[str]) -> Iterable[str]:
    return [words] if isinstance(words, str) else words


def _senses(
    model: Model, number: int, top: int, topic: int | None, context: str | None
) -> Iterator[Neighborhood]:
    word = model.words[number]
    found = model.senses(word, top, topic=topic, context=context)
    every: Sequence[Sense] = found
    if (topic, context) != (None, None):
        every = word_senses(model.require_ste("telling senses apart"), number)
    # A topic in which the word hardly occurs belongs to no sense.
    numbers = {topic: place for place, sense in enumerate(every) for topic in sense.topics}
    for sense in found:
        place = numbers.get(sense.topics[0])
        yield Neighborhood(word, sense.topics, sense.share, sense.neighbors, place)
