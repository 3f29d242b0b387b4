"""Where a run starts: its first vectors, and the documents' first topic mixtures.

The trainer asks a `Start` for both, unless a checkpoint already holds them.
"""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.core.parameters import TopicVectors, WordTopics
from jetools.ste.core.prior import Prior
from jetools.ste.core.sampling import NOISE_POWER, keep_chances
from jetools.ste.core.spans import Spans
from jetools.ste.settings import SteSettings
from jetools.ste.training.clustering import FirstMixtures, PointsOf, clustered_topics
from jetools.ste.training.distributed.balance import stretch_inputs
from jetools.ste.training.past import Past
from jetools.ste.training.seeds import SeedTopic
from jetools.ste.training.summaries import Summarizer
from jetools.vectors.whitening import SMALLEST_VARIANCE

# The expected length of a random input vector. Output vectors start at zero, as in word2vec, and
# their first steps are proportional to this.
INITIAL_LENGTH = 0.3
# In an even start, all input vectors have a common part of this length, and a far shorter one of
# their own. Each topic's output vectors then first learn its frequencies of words, as in PLSA.
COMMON_LENGTH, OWN_LENGTH = 3.0, 0.01
# Its mixtures differ from uniform by about this much.
UNEVENNESS = 1e-5
# Each block of so many rows has its own random stream, so threads do not change the values.
ROWS_PER_STREAM = 8192
# WeMAP's rows are shrunk by this factor, since skip-gram fits rare pairs less closely.
PMI_SCALE = 0.8
# Each axis is stretched on the input side and shrunk on the output side, which changes no score.
# The input vectors are those that users get, so they become longer, and so move less for their
# length, and they are partly whitened, which suits cosines.
INPUT_STRETCH, WHITENING = 1.4, 0.4
# Every input vector has this value on the axis that holds the output words' biases.
BIAS_INPUT = 0.5
ROWS_AT_ONCE = 2048


@dataclasses.dataclass(frozen=True)
class Start:
    """`vectors` is given zeros, and returns the first vectors, the same on every rank.

    After `warm_fraction` of the run as plain skip-gram, all ranks call `topics` together, with
    the vectors as they are then. `topic_names` are those of the first topics. An update also has
    a `prior` for vectors with any given pairs, the `counts` of the words in its own text, and
    the earlier model's counts of its topics, in `past`.
    """

    vectors: Callable[[TopicVectors], TopicVectors]
    topics: Callable[[Summarizer, TopicVectors], FirstMixtures]
    warm_fraction: float
    topic_names: Sequence[str] = ()
    prior: Callable[[WordTopics], Prior | None] = lambda _pairs: None
    counts: AnyArray | None = None
    past: Past | None = None


def start_from_scratch(
    settings: SteSettings,
    rank_seed: int,
    threads: int,
    wemap: Callable[[], Floats] | None,
    counts: Counts,
    seeds: Sequence[SeedTopic] = (),
    points_of: PointsOf | None = None,
) -> Start:
    """The start that --init names. `seeds` become the first topics.

    `wemap` gives the rows for `pmi_vectors`, if the run starts from those, and `counts` has each
    word's number of tokens. `points_of` may place the documents that are to be clustered.
    """

    def vectors(zeros: TopicVectors) -> TopicVectors:
        if wemap is None:
            return random_vectors(settings, threads, zeros)
        return pmi_vectors(wemap(), counts, settings, threads, zeros)

    def clusters(summarizer: Summarizer, vectors: TopicVectors) -> FirstMixtures:
        words = [seed.words for seed in seeds]
        return clustered_topics(summarizer, vectors.input.shared, settings, words, points_of)

    if settings.init == "warm":
        return Start(vectors, clusters, settings.warm_fraction or 0, [seed.name for seed in seeds])
    return Start(vectors, lambda *_: random_mixtures(settings, rank_seed), 0)


def pmi_vectors(
    rows: Floats, counts: Counts, settings: SteSettings, threads: int, zeros: TopicVectors
) -> TopicVectors:
    """Fills `zeros` from `rows`, whose products estimate PMI, as WeMAP's do.

    Skip-gram's best score for a pair is its PMI plus a bias of the output word. STE has no biases,
    so they take the place of the rows' weakest axis.
    """
    occurrences, dim = np.maximum(counts, 1).astype(np.float64), settings.dim
    kept = occurrences * keep_chances(counts, settings.sample)
    kept /= kept.sum()
    noise = occurrences**NOISE_POWER
    noise *= settings.negative * settings.negative_weight / noise.sum()
    pieces, shares = list(spans(len(rows), ROWS_AT_ONCE)), kept.astype(np.float32)
    centre = shares @ rows

    def moments(piece: slice) -> Floats:
        centred = rows[piece] - centre
        return np.asarray((centred.T * shares[piece]) @ centred)

    covariance = sum(parallel_map(moments, pieces, threads), np.zeros((dim, dim)))
    variances, axes = (a.astype(np.float32) for a in np.linalg.eigh(PMI_SCALE**2 * covariance))
    axes[:, 0] = 0
    ratios = np.maximum(variances / (variances.mean() or 1), SMALLEST_VARIANCE)
    stretch = INPUT_STRETCH * ratios ** (-WHITENING / 2)

    def fill(piece: slice) -> None:
        turned = (rows[piece] - centre) @ (PMI_SCALE * axes)
        # An output word whose scores vary more needs a lower bias for the same mean chance.
        biases = np.log(kept[piece] / noise[piece]) - turned**2 @ variances / 4
        inputs, outputs = zeros.input.shared[piece], zeros.output.shared[piece]
        inputs[:, :dim], outputs[:, :dim] = turned * stretch, turned / stretch
        inputs[:, 0], outputs[:, 0] = BIAS_INPUT, biases / BIAS_INPUT

    list(parallel_map(fill, pieces, threads))
    return zeros


def random_vectors(settings: SteSettings, threads: int, zeros: TopicVectors) -> TopicVectors:
    """Uniform input vectors: one for each word or, untied with no warm start, for each pair."""
    vectors, rows, dim = zeros, zeros.input.shared, zeros.dim
    if settings.init == "random" and not settings.tied and settings.topics > 1:
        vectors = zeros.with_offsets(WordTopics.complete(len(rows), settings.topics))
        rows = vectors.input.offsets

    def fill(part: slice) -> None:
        random = np.random.default_rng([settings.seed, part.start])
        values = random.random((part.stop - part.start, dim), np.float32)
        length = OWN_LENGTH if settings.starts_even else INITIAL_LENGTH
        rows[part, :dim] = (values - 0.5) * (length * (12 / dim) ** 0.5)
        if settings.starts_even:
            rows[part, :dim] += COMMON_LENGTH / dim**0.5

    for _ in parallel_map(fill, spans(len(rows), ROWS_PER_STREAM), threads):
        pass
    if settings.starts_even and len(vectors.index):
        by_topic = rows.reshape(-1, settings.topics, rows.shape[1])
        for part in spans(len(by_topic), ROWS_PER_STREAM):
            by_topic[part] = by_topic[part, :1].copy()
    return vectors


def shorten_common_part(vectors: TopicVectors) -> None:
    """Once the topics have parted, the long common part only makes the outputs' steps overshoot."""
    direction = np.zeros(vectors.input.shared.shape[1], np.float32)
    direction[: vectors.dim] = vectors.dim**-0.5
    stretch_inputs(vectors, direction, 1 / COMMON_LENGTH)


def random_mixtures(settings: SteSettings, seed: int) -> FirstMixtures:
    """Nearly uniform mixtures, whose slight unevenness lets EM part the topics."""

    def draw(_documents: Spans, numbers: Counts) -> Floats:
        random = np.random.default_rng([seed, numbers[0]])
        weights = random.standard_exponential((len(numbers), settings.topics), np.float32)
        return 1 + UNEVENNESS * weights

    return draw
