"""Topic coherence: the mean PMI, and NPMI, of pairs of a topic's top words in another corpus."""

import dataclasses
import itertools
import re
import statistics
from collections.abc import Sequence

import numpy as np

from jetools.corpus.batches import read_token_batches
from jetools.corpus.settings import TOKENIZERS, TextOptions
from jetools.corpus.tokens.phrase_list import MAX_PHRASE_BYTES, PhraseList, phrase_token
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.evaluation.datasets.files import DataFile, dataset_names
from jetools.evaluation.datasets.topic_lists import read_topic_list
from jetools.evaluation.scoring.scores import Measure
from jetools.evaluation.settings import CoherenceTask
from jetools.evaluation.tasks.windows import WindowCounts, count_windows
from jetools.formats.binary_vectors import looks_binary
from jetools.formats.container import is_container
from jetools.formats.lines import read_lines
from jetools.formats.text_vectors import trailing_numbers
from jetools.models import Model, read_model
from jetools.runtime.arrays import Counts, Doubles
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources
from jetools.topic_analysis.topics import describe_topics

# Added to the probability of a pair, as gensim does, so that the figures can be compared.
EPSILON = 1e-12
# A list of topics is taken to come from lower-cased text without punctuation if a
# tokenizer leaves this share of it unchanged. It is under 1 so that a few odd words do not decide.
PLAIN_SHARE = 0.8
_WANTED = "This needs an STE model, or a text file with a topic's words on each line."


@dataclasses.dataclass(frozen=True)
class Topics:
    """Each topic's words, best first, and their tokenizer, which is `guessed` for a plain list."""

    label: str
    words: list[list[str]]
    tokenizer: Tokenizer
    guessed: bool = False


def load_topics(
    given: Model | Location, task: CoherenceTask, encoding: str | None = None
) -> Topics:
    if isinstance(given, Model):
        if not given.has_topics:
            raise JetoolsError(f"{given.label}: it has no topics. {_WANTED}")
        topics = describe_topics(given.topic_model("coherence"), max(task.top), task.ranking)
        words = [topic.words for topic in topics]
        return Topics(given.label, words, given.vocabulary.tokenization)
    with open_input(given) as source:
        if is_container(source):
            return load_topics(read_model(source), task)
        if _holds_vectors(source.head):
            raise JetoolsError(f"{source.label}: word vectors have no topics. {_WANTED}")
        file = DataFile(source.label, source.label, list(read_lines(source, encoding)))
    words = [topic[: max(task.top)] for topic in read_topic_list(file)]
    return Topics(file.label, words, Tokenizer(_likely_rules(words)), guessed=True)


def _likely_rules(topics: list[list[str]]) -> str:
    """The tokenizer that leaves most of these words whole, if it leaves nearly all."""
    words = [part for topic in topics for word in topic for part in word.replace("_", " ").split()]
    kept = {
        rules: sum(Tokenizer(rules).tokens(word) == [word] for word in words)
        for rules in TOKENIZERS
        if rules != "whitespace"
    }
    best = max(kept, key=lambda rules: (kept[rules], rules == "words"))
    return best if kept[best] >= PLAIN_SHARE * len(words) else "whitespace"


def _as_tokens(models: Sequence[Topics], rules: str) -> list[Topics]:
    """The topics as the reference corpus will spell them, with their phrases joined."""
    plain, phrases = Tokenizer(rules), set()

    def token(word: str) -> str:
        parts = plain.tokens(word.replace("_", " "))
        if not re.search(r"\S[ _]+\S", word) or len(parts) < 2:
            return word.lower() if parts == [word.lower()] else word
        if len((phrase := " ".join(parts)).encode()) <= MAX_PHRASE_BYTES:
            phrases.add(phrase)
        return phrase_token(phrase)

    spelt = [[list(dict.fromkeys(map(token, t))) for t in topics.words] for topics in models]
    joining = Tokenizer(rules, PhraseList(sorted(phrases)))
    return [Topics(t.label, words, joining) for t, words in zip(models, spelt, strict=True)]


def _holds_vectors(head: bytes) -> bool:
    second_line = head.partition(b"\n")[2].partition(b"\n")[0]
    return looks_binary(head) or (trailing_numbers(second_line) > 2 and b"." in second_line)


def measure_topics(
    models: Sequence[Topics],
    data: Sequence[Location],
    task: CoherenceTask,
    tokenizer: str | None,
    text: TextOptions,
    resources: Resources,
) -> list[list[Measure]]:
    """The measures of each model, from one pass over the reference corpus."""
    deciding = [topics for topics in models if not topics.guessed] or models
    if tokenizer is None and len({topics.tokenizer.rules for topics in deciding}) > 1:
        raise UsageError("the two models split text differently. Choose a way with --tokenizer.")
    models = _as_tokens(models, tokenizer or deciding[0].tokenizer.rules)
    every_topic = [topic for topics in models for topic in topics.words]
    words = list(dict.fromkeys(itertools.chain.from_iterable(every_topic)))
    vocabulary = Vocabulary(words, np.ones(len(words), np.int64), models[0].tokenizer)
    listed = {pair for topic in every_topic for pair in itertools.combinations(topic, 2)}
    place_of = {pair: place for place, pair in enumerate(listed)}
    pairs = np.array([[vocabulary.ids[word] for word in pair] for pair in place_of], np.int64)
    if not len(pairs):
        raise JetoolsError(f"{models[0].label}: no topic has two words to compare.")
    note(f"splitting the reference corpus with --tokenizer {vocabulary.tokenizer}")
    batches = read_token_batches(data, vocabulary, text, resources, keep_unknown=True)
    counts = count_windows(batches, len(words), pairs, task.window, resources.threads)
    scores = pair_scores(counts, pairs)
    seen = {word for word, count in zip(words, counts.words, strict=True) if count}
    dataset = dataset_names(data)[0] + (f" and {len(data) - 1} more" if len(data) > 1 else "")

    def measures(topics: Topics) -> list[Measure]:
        if unseen := sorted({word for topic in topics.words for word in topic} - seen):
            warn(
                f"{topics.label}: the reference corpus lacks {counted(len(unseen), 'top word')}, "
                f"such as {unseen[0]!r}. Their pairs get the lowest score."
            )
        rows = []
        listed = max(2, statistics.median_high(map(len, topics.words)))
        for top in dict.fromkeys(min(top, listed) for top in task.top):
            tops = [topic[:top] for topic in topics.words if len(topic) >= 2]
            places = [[place_of[pair] for pair in itertools.combinations(t, 2)] for t in tops]
            coverage = sum(word in seen for t in tops for word in t), sum(map(len, tops))
            for metric, values in scores.items():
                means = np.array([values[topic].mean() for topic in places])
                labels = {"top": top}
                rows.append(
                    Measure(dataset, metric, means, labels=labels, coverage=coverage, paired=False)
                )
        return rows

    return [measures(topics) for topics in models]


def pair_scores(counts: WindowCounts, pairs: Counts) -> dict[str, Doubles]:
    """A pair that shares no window scores at most 0.

    One with an unseen word gets the lowest score there is, so that nonsense never beats a word.
    """
    windows = max(counts.windows, 1)
    joint = counts.pairs / windows + EPSILON
    by_chance = (counts.words[pairs] / windows).prod(axis=1)
    pmi = np.log(joint / np.where(by_chance > 0, by_chance, 1))
    pmi = np.where(counts.pairs > 0, pmi, np.minimum(pmi, 0))
    # Words that fill every window give 0 / 0; they always meet, which is an NPMI of 1.
    return {"pmi": pmi, "npmi": np.where(counts.pairs == windows, 1, pmi / -np.log(joint))}
