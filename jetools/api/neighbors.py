"""The nearest words of a word, of each of its senses, or of a sum of words."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import Model, Use, as_tokens, load_model
from jetools.models.tokens import Word
from jetools.runtime.arrays import AnyArray, Counts, unit_rows
from jetools.runtime.errors import UnknownWordError, UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, warn
from jetools.runtime.options import check_choice, check_range
from jetools.runtime.resources import Resources
from jetools.senses.examples import ExampleFinder
from jetools.senses.footprint import sense_bytes
from jetools.senses.sense import Sense
from jetools.senses.word_senses import sense_rule
from jetools.ste.inference.footprint import inference_bytes
from jetools.vectors.nearest import TASK_QUERIES
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import MISSING

# A batch of words has at most this many neighbours in all, which bounds its memory.
_BATCH_NEIGHBORS = 1 << 18


def neighbors(
    model: Model | Location,
    words: Word | Iterable[Word] | AnyArray | None = None,
    *,
    top: int = 10,
    topic: int | None = None,
    context: str | None = None,
    senses: bool = True,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
    plus: Word | Iterable[Word] = (),
    minus: Word | Iterable[Word] = (),
    unseen: str = "error",
    corpus: Corpus | None = None,
    text: TextOptions | None = None,
) -> Iterator[Sense]:
    """The nearest words of each of `words`, or of each of their senses.

    Args:
        model: A model, or its file.
        words: A word, several words, or one vector. With none, `plus` and `minus` are the query.
        top: The number of neighbours to list.
        topic: For STE, the topic whose vector of each word is used.
        context: A text. Only the sense that each word has there is given.
        senses: False uses one vector a word, even if the model has senses.
        loading: How to open the model.
        resources: The threads and the memory to use.
        plus: Words whose unit vectors are added to each word's.
        minus: Words whose unit vectors are taken from it.
        unseen: "error", "skip" or "guess", for a word that the model lacks. The error is raised
            only after the known words have been given.
        corpus: A text from which each sense gets examples.
        text: How to read `corpus`.
    """
    check_range("--top", top, 1, 2**31)
    check_choice("--unseen", unseen, ("error", "skip", "guess"))
    added, taken = list(as_tokens(plus)), list(as_tokens(minus))
    is_vector = isinstance(words, np.ndarray) and words.dtype.kind == "f"
    picks_sense, is_sum = (topic, context) != (None, None), bool(added or taken)
    if picks_sense and (is_sum or is_vector):
        raise UsageError("--topic and --context pick a sense of one word. Leave them out of a sum.")
    if (is_vector and is_sum) or (words is None and not is_sum):
        raise UsageError("give one vector, or words with any to add and subtract.")
    senses = senses and not (is_sum or is_vector or (loading and loading.side))
    if isinstance(model, Model):
        model = model.reopened(loading)
    else:
        uses: list[Use] = [sense_bytes] if senses or picks_sense else []
        if context is not None or corpus is not None:
            uses += [inference_bytes, lambda ste: sense_rule(ste).tagger_bytes()]
        model = load_model(model, loading, resources, uses)
    if picks_sense or corpus is not None:
        _ = model.sense_rule  # This refuses a model without senses before any word is answered.
    if isinstance(words, np.ndarray) and is_vector:
        yield Sense(vector=words, neighbors=model.neighbors(words, top))
        return

    queries = [added] if words is None else ([word, *added] for word in as_tokens(words))
    resources, pick = resources or Resources(), (topic, context)
    by_sense = picks_sense or (senses and model.has_senses)
    found = _answers(model, queries, taken, top, pick if by_sense else None, unseen, resources)
    if corpus is not None:
        found = _with_examples(found, model, corpus, text or TextOptions(), resources)
    yield from found


def _answers(
    model: Model,
    queries: Iterable[list[str]],
    minus: list[str],
    top: int,
    pick: tuple[int | None, str | None] | None,
    unseen: str,
    resources: Resources,
) -> Iterator[Sense]:
    """A query is the words to add. `pick` has the topic and context, or is None for no senses."""
    table, unknown, waiting = model.table, dict[str, None](), iter(queries)
    size = max(min(TASK_QUERIES * resources.threads, _BATCH_NEIGHBORS // top), 1)
    while batch := list(itertools.islice(waiting, size)):
        ids = np.full(len(batch), MISSING)
        if len(batch[0]) == 1 and not minus:
            ids = table.find_all(word for (word,) in batch)
        answers = _of_known_words(model, ids[ids != MISSING], top, pick, resources.threads)
        for added, number in zip(batch, ids.tolist(), strict=True):
            if number != MISSING:
                yield from next(answers)
                continue
            terms = [*added, *minus]
            if unseen == "guess" and MISSING in table.find_all(terms):
                table.prepare_guesses(resources)
            rows = table.vectors_for(terms, guess=unseen == "guess")
            if not rows.found.all():
                unknown.update((terms[place], None) for place in np.flatnonzero(~rows.found))
                continue
            units = unit_rows(rows.vectors)
            query = units[: len(added)].sum(axis=0) - units[len(added) :].sum(axis=0)
            name = " - ".join([" + ".join(added), *minus]).lstrip()
            nearest = table.nearest(query, top, table.spellings_of(rows.ids[rows.known]))
            guessed = bool(rows.guessed.any())
            yield Sense(word=name, vector=query, neighbors=nearest, guessed=guessed)
    if unknown and unseen == "skip":
        example = next(iter(unknown))
        warn(f"skipped {counted(len(unknown), 'word')} that the model lacks, such as {example!r}.")
    elif unknown:
        advice = "--unseen guess makes a vector from the spelling."
        if unseen == "guess":
            advice = "Spelling gives no guess either."
        raise table.unknown(list(unknown), advice)


def _of_known_words(
    model: Model, ids: Counts, top: int, pick: tuple[int | None, str | None] | None, threads: int
) -> Iterator[list[Sense]]:
    """The answers for each of these words, whose neighbours are sought together."""
    words = model.words
    if pick is None:
        found = (array.tolist() for array in model.table.neighbors_of(ids, top, threads))
        for word, near, cosines in zip(ids.tolist(), *found, strict=True):
            pairs = list(zip(map(words.__getitem__, near), cosines, strict=True))
            yield [
                Sense(word=words[word], vector=model.table.vectors[word].copy(), neighbors=pairs)
            ]
    elif pick == (None, None):
        rule = model.sense_rule
        yield from rule.with_neighbors(ids, rule.of_words(ids), top, threads)
    else:
        for word in ids.tolist():
            yield model.senses(words[word], top, topic=pick[0], context=pick[1])


def _with_examples(
    found: Iterator[Sense],
    model: Model,
    corpus: Corpus,
    text: TextOptions,
    resources: Resources,
) -> Iterator[Sense]:
    """The corpus is read once all the words are known."""
    held, error = [], None
    try:
        for one in found:
            held.append(one)
    except UnknownWordError as unknown:
        error = unknown
    ids = {one.word: model.table.require(one.word) for one in held if one.sense is not None}
    sought = {word: len(model.sense_rule.of_word(word)) for word in ids.values()}
    finder = ExampleFinder(
        model.vocabulary, model.sense_rule.tagger, sought, threads=resources.threads
    )
    for block in Blocks(corpus, text, resources, model.vocabulary.text_field):
        finder.observe(block)
    for one in held:
        examples = [] if one.sense is None else finder.examples(ids[one.word], one.sense)
        yield dataclasses.replace(one, examples=list(map("".join, examples)))
    if error:
        raise error
