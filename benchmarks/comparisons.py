"""The comparisons between jobs, grouped under the names that `--rows` takes."""

import dataclasses
from collections.abc import Iterator, Sequence

from benchmarks.jobs import (
    NEWS,
    Job,
    Ours,
    Peers,
    Settings,
    serial_share,
    short_documents,
    side_by_side,
)

TOPICS, NEWS_TOPICS = 10, 20
# Each tool is also run for these epochs, which are fewer than its default; CBOW for more too.
FEWER_EPOCHS, MORE_CBOW_EPOCHS = (1, 2), 15
MANY_THREADS = 32
# Fixed for both corpus sizes, because the default number of epochs depends on the size.
SCALING_EPOCHS = 2
SCALING_TEXTS = ("small.txt", "large.txt")
# Run in this order, most important first, so that --minutes cuts off the least important rows.
ROWS = (
    "counting",
    "release",
    "skip-gram",
    "fasttext",
    "cbow",
    "newsgroups",
    "glove",
    "pipeline",
    "analogy",
    "threads",
    "serial",
    "scaling",
    "many-threads",
    "lda",
    "curves",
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
    every = [
        *_with_peers(settings),
        *_with_release(settings),
        *_with_itself(settings, scaling_memory),
    ]
    if settings.threads == 1:
        rows = [row for row in rows if row not in ("threads", "serial")]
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

    def to_wemap(epochs: int | None = None) -> tuple[Job, ...]:
        return ours.vocab(), ours.wemap(epochs)

    to_skipgram, to_topics = ((ours.vocab(), ours.ste(topics)) for topics in (1, TOPICS))
    gensim = (peers.word2vec("skip-gram", settings.gensim_epochs),)
    yield Comparison("skip-gram", "text to WeMAP", to_wemap(), gensim, 10)
    for epochs in (*FEWER_EPOCHS, 3):
        yield Comparison(
            "skip-gram", f"text to WeMAP, --epochs {epochs}", to_wemap(epochs), gensim, 50
        )
    yield Comparison("skip-gram", "text to STE, 1 topic", to_skipgram, gensim, 20)
    yield Comparison("skip-gram", f"text to STE, {TOPICS} topics", to_topics, gensim, 7)
    fasttext, cbow = (
        peers.fasttext(settings.fasttext_epochs),
        peers.word2vec("CBOW", settings.gensim_epochs),
    )
    yield Comparison("fasttext", "text to WeMAP", to_wemap(), (fasttext,), 30)
    yield Comparison("cbow", "text to WeMAP", to_wemap(), (cbow,))
    for epochs in FEWER_EPOCHS:
        title, briefly = f"text to STE, --epochs {epochs}", (ours.vocab(), ours.ste(TOPICS, epochs))
        for peer in (
            peers.word2vec("skip-gram", epochs),
            peers.word2vec("CBOW", epochs),
            peers.fasttext(epochs),
        ):
            yield Comparison("curves", title, briefly, (peer,))
    yield Comparison(
        "curves", "text to WeMAP", to_wemap(), (peers.word2vec("CBOW", MORE_CBOW_EPOCHS),)
    )
    news, lda = dataclasses.replace(ours, text=NEWS, tag=", news"), peers.news_lda(NEWS_TOPICS)
    for count in (None, *FEWER_EPOCHS, 4):
        model, options = news.ste(NEWS_TOPICS, count), f", --epochs {count}" if count else ""
        steps = (news.vocab(), model, news.infer(model))
        yield Comparison("newsgroups", f"posts to their topics{options}", steps, (lda,), 3)
    counting = (peers.vocab(), peers.cooccur(), peers.shuffle())
    glove = peers.glove(settings.dim, settings.pipeline_epochs)
    yield Comparison("pipeline", "text to WeMAP", to_wemap(), (*counting, glove), 5)
    yield Comparison(
        "analogy", "eval analogy", (ours.analogy(),), (peers.analogy(ours.export()),), 10
    )
    yield Comparison("lda", f"text to STE, {TOPICS} topics", to_topics, (peers.lda(TOPICS),))


def _with_release(settings: Settings) -> Iterator[Comparison]:
    ours = Ours(settings, settings.threads, settings.memory)
    old = dataclasses.replace(ours, tag=", release", is_release=True)
    to_wemap = (old.vocab(), old.cooccur(), old.wemap())
    yield Comparison("release", "text to WeMAP", (ours.vocab(), ours.wemap()), to_wemap, 1.8)
    sides = [(side.vocab(), side.ste(TOPICS)) for side in (ours, old)]
    yield Comparison("release", f"text to STE, {TOPICS} topics", sides[0], sides[1], 1.4)
    now, then = (side.infer(side.ste(TOPICS), short_documents()) for side in (ours, old))
    yield Comparison("release", "infer on six-word documents", (now,), (then,), 20)


def _with_itself(settings: Settings, scaling_memory: int) -> Iterator[Comparison]:
    ours = Ours(settings, settings.threads, settings.memory)
    single = Ours(settings, 1, settings.memory, tag=", 1 thread")
    count = settings.threads
    for parallel, alone in zip(_stages(ours), _stages(single), strict=True):
        # The goal is nine tenths of a perfect speed-up.
        yield Comparison("threads", _title(parallel), (parallel,), (alone,), 0.9 * count)
        title = f"{count} separate runs of it: the machine's own limit"
        yield Comparison("threads", title, (side_by_side(alone, count),), (alone,) * count)
    yield Comparison("threads", "eval analogy", (ours.analogy(),), (single.analogy(),))
    for job in *_stages(ours), ours.phrases(), ours.embed(), ours.infer(ours.ste(TOPICS)):
        watched = (serial_share(job),)
        yield Comparison("serial", _title(job).split()[0], watched, watched)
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
    epochs = SCALING_EPOCHS if brief else None
    trainers = [ours.wemap(epochs), ours.ste(TOPICS, epochs)]
    if brief:
        trainers = [dataclasses.replace(job, scored=()) for job in trainers]
    return [ours.vocab(), ours.cooccur(), ours.shuffle(), *trainers]


def _title(job: Job) -> str:
    return job.name.removeprefix("jetools ")
