"""The constants that shape inference. A model's file stores them, so its results never change."""

import dataclasses
from typing import Any

from jetools.formats.container import Container, Header, corrupt
from jetools.ste.settings import MAX_DOCUMENT_TOKENS, MAX_TOPICS

HEADER_KEY = "inference"

# What a file means if it lacks a constant: the values of the last release that stored none.
# Never change an entry. A new constant's entry is the value that leaves older models as they were.
VALUES_IF_ABSENT: dict[str, Any] = {
    "map_sharpness": 10.0,
    "fold_in_topics": 24,
    "fold_in_paired_topics": 5,
    "fold_in_iterations": 10,
    "fold_in_iterations_without_map": 50,
    "fewest_windows": 48,
    "most_windows": 256,
    "flattening_tokens": 8,
    "token_topics": 8,
    "token_prune": 0.02,
    "min_sense_share": 0.01,
    "sense_reference_words": 30_000,
    "sense_neighbors": 10,
    "same_sense_cosine": 0.6,
    "sum_min_share": 0.02,
    "sum_variance_floor": 0.02,
    "drift_residual_weight": 0.6,
    "drift_ridge": 10.0,
    "drift_half_count": 30.0,
    "passage_tokens": 0,
    "profile_weight": 0.0,
    "expected_negatives": 0,
}


def _constant(default: float, lowest: float, highest: float) -> Any:
    return dataclasses.field(default=default, metadata={"range": (lowest, highest)})


@dataclasses.dataclass(frozen=True)
class InferenceConstants:
    """The defaults are what a new model gets. Each has the range that a file may give it."""

    # The first guess at a mixture is softmax(this * cosine with each centroid): the nearest topic
    # leads, and none starts at zero, from which Eq. 8 could not raise it.
    map_sharpness: float = _constant(10.0, 0, 40)

    # Fold-in scores only so many of the nearest topics, so that its time does not grow with K.
    fold_in_topics: int = _constant(24, 1, MAX_TOPICS)
    # STE-Diff scores every pair of topics, so it goes on with fewer.
    fold_in_paired_topics: int = _constant(5, 1, 64)
    # Repeats of Eq. 8. An even first guess is worse than the map's, and gets more.
    fold_in_iterations: int = _constant(10, 0, 10_000)
    fold_in_iterations_without_map: int = _constant(50, 0, 10_000)
    # Fold-in draws one window for each token, within these bounds. The lower one averages out the
    # random negatives in a short document, and the upper one bounds the time for a long one.
    fewest_windows: int = _constant(48, 1, 4096)
    most_windows: int = _constant(256, 1, 4096)
    # Unless this is 0, STE-Same's fold-in draws nothing. It takes the expected pairs among up to
    # `most_windows` tokens, and the mean over so many fixed negatives, which is many times quicker.
    expected_negatives: int = _constant(64, 0, 4096)
    # Eq. 8 is as confident about three words as about three thousand, so the shares of a document
    # of n words are raised to the power (n + 1) / (n + this), which flattens short ones.
    flattening_tokens: int = _constant(8, 1, 10_000)

    # Eq. 14 costs time for each topic, so it takes only a document's likeliest ones: at most so
    # many, each with at least this part of the top one's share.
    token_topics: int = _constant(8, 1, MAX_TOPICS)
    token_prune: float = _constant(0.02, 0, 1)

    # A topic with less of a word's uses is no sense of it: a very common word passes
    # --min-sense-count in every topic.
    min_sense_share: float = _constant(0.01, 1e-6, 1)
    # A word's topics are compared by their nearest neighbours among so many of the commonest
    # words, whose vectors are the best trained. Averaging several neighbours evens out chance ones.
    sense_reference_words: int = _constant(30_000, 1, 2**31)
    sense_neighbors: int = _constant(10, 1, 1000)
    # Two topics are one sense if the means of their neighbours have at least this cosine. A higher
    # value splits more words that have one meaning; a lower one misses more second meanings.
    same_sense_cosine: float = _constant(0.6, -1, 1)

    # Per-topic sums keep a row for each word and topic, so pairs with a lower p(z|w) are left out.
    sum_min_share: float = _constant(0.02, 0, 1)
    # This part of the mean variance is added to every direction's before whitening, which would
    # otherwise magnify the noise in directions where a topic's words hardly vary.
    sum_variance_floor: float = _constant(0.02, 0, 1000)

    # What is left of an offset once its topic's drift is removed is partly noise, so it is shrunk.
    drift_residual_weight: float = _constant(0.6, 0, 1)
    # Ridge penalty, which keeps the fit of the drift solvable in a topic with few words.
    drift_ridge: float = _constant(10.0, 1e-6, 1e9)
    # Offsets start at zero, so a pair seen n times is taken to have made n / (n + this) of the
    # drift.
    drift_half_count: float = _constant(30.0, 1e-6, 1e9)

    # A document's mixture is the average over equal passages of at most so many known words.
    # With 0, it is fitted whole.
    passage_tokens: int = _constant(0, 0, MAX_DOCUMENT_TOKENS)
    # A passage's shares are multiplied by exp(this * its TF-IDF cosine with each topic). Eq. 8 sees
    # only subsampled pairs, and so misses the one keyword that may place a short text.
    profile_weight: float = _constant(10.0, 0, 40)

    def header(self) -> Header:
        return {HEADER_KEY: dataclasses.asdict(self)}

    @classmethod
    def read(cls, container: Container) -> "InferenceConstants":
        stored = container.header.get(HEADER_KEY, {})
        if not isinstance(stored, dict):
            raise corrupt(container.label, f"the header's {HEADER_KEY} is not a table")
        values = {}
        for field in dataclasses.fields(cls):
            value = values[field.name] = stored.get(field.name, VALUES_IF_ABSENT[field.name])
            lowest, highest = field.metadata["range"]
            if type(value) not in (int, field.type) or not lowest <= value <= highest:
                kind = "a whole number" if field.type is int else "a number"
                raise corrupt(
                    container.label,
                    f"{HEADER_KEY}.{field.name} is not {kind} from {lowest} to {highest}",
                )
        return cls(**values)
