"""The comparisons between jobs, grouped under the names that `--rows` takes."""

import dataclasses
from collections.abc import Iterator, Sequence

from benchmarks.jobs import Job, Ours, Peers, Settings, side_by_side

TOPICS = 10
MANY_THREADS = 32
# Fixed for both corpus sizes, because the default number of epochs depends on the size.
SCALING_EPOCHS = 2
SCALING_TEXTS = ("small.txt", "large.txt")
# Run in this order, most important first, so that --minutes cuts off the least important rows.
ROWS = (
    "counting",
    "skip-gram",
    "glove",
    "pipeline",
    "analogy",
    "threads",
    "scaling",
    "many-threads",
    "lda",
    "fasttext",
)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Our jobs against a peer's.

    A side's time is the sum over its jobs, and its quality is that of its last job.
    `goal` is the ratio that we aim for: the time of `theirs` over that of `ours`.
    """

    row: str
    title: str
    ours: tuple[Job, ...]
    theirs: tuple[Job, ...]
    goal: float | None = None


def comparisons(settings: Settings, rows: Sequence[str], scaling_memory: int) -> list[Comparison]:
    every = [*_with_peers(settings), *_with_itself(settings, scaling_memory)]
    if settings.threads == 1:
        rows = [row for row in rows if row != "threads"]
    return [comparison for row in rows for comparison in every if comparison.row == row]


def _with_peers(settings: Settings) -> Iterator[Comparison]:
    ours, peers = Ours(settings, settings.threads, settings.memory), Peers(settings)
    yield Comparison("counting", "vocab", (ours.vocab(),), (peers.vocab(),), 3)
    yield Comparison("counting", "cooccur", (ours.cooccur(),), (peers.cooccur(),), 6)
    yield Comparison("counting", "shuffle", (ours.shuffle(),), (peers.shuffle(),), 6)
    for dim, epochs in settings.glove_epochs.items():
        title = f"train-wemap --variant glove, {dim} dimensions"
        yield Comparison(
            "glove", title, (ours.glove(dim, epochs),), (peers.glove(dim, epochs),), 10
        )
    to_wemap = (ours.vocab(), ours.cooccur(), ours.wemap())
    to_skipgram, to_topics = ((ours.vocab(), ours.ste(topics)) for topics in (1, TOPICS))
    gensim, fasttext = (peers.skipgram(),), (peers.fasttext(),)
    yield Comparison("skip-gram", "text to WeMAP", to_wemap, gensim, 10)
    yield Comparison("skip-gram", "text to STE, 1 topic", to_skipgram, gensim, 20)
    yield Comparison("skip-gram", f"text to STE, {TOPICS} topics", to_topics, gensim, 7)
    counting = (peers.vocab(), peers.cooccur(), peers.shuffle())
    glove = peers.glove(settings.dim, settings.pipeline_epochs)
    yield Comparison("pipeline", "text to WeMAP", to_wemap, (*counting, glove), 5)
    yield Comparison(
        "analogy", "eval analogy", (ours.analogy(),), (peers.analogy(ours.export()),), 10
    )
    yield Comparison("lda", f"text to STE, {TOPICS} topics", to_topics, (peers.lda(TOPICS),))
    yield Comparison("fasttext", "text to STE, 1 topic", to_skipgram, fasttext)


def _with_itself(settings: Settings, scaling_memory: int) -> Iterator[Comparison]:
    ours = Ours(settings, settings.threads, settings.memory)
    single = Ours(settings, 1, settings.memory, tag=", 1 thread")
    for parallel, serial in zip(_stages(ours), _stages(single), strict=True):
        # The goal is nine tenths of a perfect speed-up.
        goal = 0.9 * settings.threads if parallel.scored else None
        yield Comparison("threads", _title(parallel), (parallel,), (serial,), goal)
    yield Comparison("threads", "eval analogy", (ours.analogy(),), (single.analogy(),))
    alone, count = single.ste(1), settings.threads
    title = f"{count} separate runs of train-ste K=1: the machine's own limit"
    yield Comparison("threads", title, (side_by_side(alone, count),), (alone,) * count)
    crowd = Ours(settings, MANY_THREADS, settings.memory, tag=f", {MANY_THREADS} threads")
    for crowded, usual in zip(_stages(crowd), _stages(ours), strict=True):
        if usual.scored:
            yield Comparison("many-threads", _title(usual), (crowded,), (usual,))
    small, large = (
        _stages(Ours(settings, settings.threads, scaling_memory, text, f", {text[:-4]}"), True)
        for text in SCALING_TEXTS
    )
    for plain, on_large, on_small in zip(_stages(ours), large, small, strict=True):
        slow = dataclasses.replace(on_large, slow=True)
        yield Comparison("scaling", _title(plain), (slow,), (on_small,))


def _stages(ours: Ours, brief: bool = False) -> list[Job]:
    options = ("--epochs", SCALING_EPOCHS) if brief else ()
    trainers = [ours.wemap(*options), ours.ste(1, *options), ours.ste(TOPICS, *options)]
    if brief:
        trainers = [dataclasses.replace(job, scored=()) for job in trainers]
    return [ours.vocab(), ours.cooccur(), ours.shuffle(), *trainers]


def _title(job: Job) -> str:
    return job.name.removeprefix("jetools ")
