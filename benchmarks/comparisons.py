"""The comparisons between jobs, grouped under the names that `--rows` takes."""

import dataclasses
from collections.abc import Iterator, Sequence

from benchmarks.harness import Job
from benchmarks.jobs import (
    NEWS,
    RAW,
    TWEETS,
    Ours,
    Peers,
    Settings,
    replayed,
    short_documents,
    side_by_side,
)

TOPICS, NEWS_TOPICS = 10, 20
# For the plot, peers are also run for fewer or more epochs than their default.
FEWER_EPOCHS, MORE_EPOCHS = (1, 2), 15
MANY_THREADS = 32
REPLAY_CORES, REPLAY_MEMORY = (16, 64), "12G"
# Fixed for both corpus sizes, because the default number of epochs depends on the size.
SCALING_EPOCHS = 2
SCALING_TEXTS = ("small.txt", "large.txt")
# Run in this order, most important first, so that --minutes cuts off the least important rows.
ROWS = (
    "counting",
    "release",
    "pword2vec",
    "skip-gram",
    "fasttext",
    "cbow",
    "newsgroups",
    "glove",
    "pipeline",
    "analogy",
    "threads",
    "replay",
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

    to_wemap, to_skipgram, to_topics = (ours.wemap(),), (ours.ste(1),), (ours.ste(TOPICS),)
    pword2vec = peers.pword2vec(settings.gensim_epochs)
    yield Comparison("pword2vec", "text to WeMAP", to_wemap, (pword2vec,), 14)
    gensim = (peers.word2vec("skip-gram", settings.gensim_epochs),)
    yield Comparison("skip-gram", "text to WeMAP", to_wemap, gensim, 100)
    yield Comparison("skip-gram", "text to STE, 1 topic", to_skipgram, gensim, 20)
    yield Comparison("skip-gram", f"text to STE, {TOPICS} topics", to_topics, gensim, 7)
    fasttext = peers.fasttext(settings.fasttext_epochs)
    yield Comparison("fasttext", "text to WeMAP", to_wemap, (fasttext,), 120)
    cbow = peers.word2vec("CBOW", settings.gensim_epochs)
    yield Comparison("cbow", "text to WeMAP", to_wemap, (cbow,))
    for peer in (
        *(peers.pword2vec(epochs) for epochs in (*FEWER_EPOCHS, MORE_EPOCHS)),
        *(peers.word2vec("skip-gram", epochs) for epochs in FEWER_EPOCHS),
        *(peers.fasttext(epochs) for epochs in FEWER_EPOCHS),
        peers.word2vec("CBOW", MORE_EPOCHS),
    ):
        yield Comparison("curves", "text to WeMAP", to_wemap, (peer,))
    news, lda = dataclasses.replace(ours, text=NEWS, tag=", news"), peers.news_lda(NEWS_TOPICS)
    model = news.ste(NEWS_TOPICS)
    yield Comparison("newsgroups", "posts to their topics", (model, news.infer(model)), (lda,), 3)
    counting = (peers.vocab(), peers.cooccur(), peers.shuffle())
    glove = peers.glove(settings.dim, settings.pipeline_epochs)
    yield Comparison("pipeline", "text to WeMAP", to_wemap, (*counting, glove), 5)
    yield Comparison(
        "analogy", "eval analogy", (ours.analogy(),), (peers.analogy(ours.export()),), 10
    )
    yield Comparison("lda", f"text to STE, {TOPICS} topics", to_topics, (peers.lda(TOPICS),))


def _with_release(settings: Settings) -> Iterator[Comparison]:
    """With default options on both sides, from the text as it was written."""

    def steps(side: Ours) -> dict[tuple[str, float], tuple[Job, ...]]:
        ste, tweets = side.ste(TOPICS), dataclasses.replace(side, text=TWEETS)
        tweets = dataclasses.replace(tweets, tag=f"{side.tag}, tweets")
        return {
            ("text to WeMAP", 3): side.from_text(side.wemap()),
            ("the same with 300 dimensions", 3): side.from_text(side.wemap(dim=300)),
            (f"text to STE, {TOPICS} topics", 2.5): side.from_text(ste),
            ("the pipeline", 4): (side.pipeline(),),
            ("the pipeline on 1,000 tweets", 3): (tweets.pipeline(),),
            ("infer on long documents", 6): (side.infer(ste),),
            ("infer on six-word documents", 6): (side.infer(ste, short_documents()),),
            ("embed", 3): (side.embed(side.wemap()),),
            ("neighbours of all words", 3): (side.neighbors(),),
            ("scan-topics", 3): side.from_text(side.scan(TOPICS, 2 * TOPICS)),
        }

    ours = Ours(settings, settings.threads, settings.memory, RAW, ", raw")
    theirs = steps(dataclasses.replace(ours, tag=", release", is_release=True))
    for (title, goal), jobs in steps(ours).items():
        yield Comparison("release", title, jobs, theirs[title, goal], goal)


def _with_itself(settings: Settings, scaling_memory: int) -> Iterator[Comparison]:
    ours = Ours(settings, settings.threads, settings.memory)
    raw, count = dataclasses.replace(ours, text=RAW, tag=", raw"), settings.threads
    single = dataclasses.replace(raw, threads=1, tag=", raw, 1 thread")
    for (job, goal), (alone, _) in zip(_commands(raw, raw), _commands(single, raw), strict=True):
        # The ratio is the threads' gain as a share of what separate processes gain.
        title = _title(job).split()[0].rstrip(",")
        yield Comparison("threads", title, (job,) * count, (side_by_side(alone, count),), 0.9)
        # Many threads need more memory for their buffers than two do.
        roomy = dataclasses.replace(job, command=(*job.command, "--memory", REPLAY_MEMORY))
        for cores in REPLAY_CORES:
            jobs = (replayed(roomy, cores),)
            yield Comparison(
                "replay", f"{title} on {cores}", jobs, jobs, goal * (cores == 64) or None
            )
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


def _commands(ours: Ours, trained: Ours) -> list[tuple[Job, float]]:
    """The commands that should use many cores, each with the gain that we aim for on 64.

    Those that need a model take one from `trained`.
    """
    return [
        (ours.wemap(), 32),
        (ours.ste(TOPICS), 32),
        (ours.vocab(), 16),
        (ours.cooccur(), 16),
        (ours.embed(trained.wemap()), 16),
        (ours.infer(trained.ste(TOPICS)), 16),
        (ours.pipeline(), 20),
    ]


def _stages(ours: Ours, brief: bool = False) -> list[Job]:
    epochs = SCALING_EPOCHS if brief else None
    trainers = [ours.wemap(epochs), ours.ste(TOPICS, epochs)]
    if brief:
        trainers = [dataclasses.replace(job, scored=()) for job in trainers]
    return [ours.vocab(), ours.cooccur(), ours.shuffle(), *trainers]


def _title(job: Job) -> str:
    return job.name.removeprefix("jetools ")
