"""The settings of STE training. docs/ste.md gives the reasons for the defaults."""

import dataclasses
import math

from jetools.runtime.errors import UsageError
from jetools.runtime.options import MAX_SEED, Settings, option
from jetools.runtime.settings import MAX_DIM
from jetools.vectors.updating.settings import anchor_field

VECTOR_KINDS = ("mean", "per-topic")

MAX_TOPICS = 4096
MAX_WINDOW = 100
MAX_NEGATIVES = 100
# Longer documents are split: they would hold one thread, and a checkpoint, for too long.
MAX_DOCUMENT_TOKENS = 100_000
# A passage is about a paragraph: short enough to have one subject, long enough to show which.
PASSAGE_TOKENS = 100
# Documents of a page or less, such as posts, mostly have one subject. Cut into paragraphs, their
# greetings and signatures would become topics, so training cuts them only past this length.
PAGE_TOKENS = 400
# From WeMAP's vectors, one epoch is enough for a corpus of this many words, and none needs more
# than so many epochs.
ONE_EPOCH_TOKENS, MOST_WEMAP_EPOCHS = 8_000_000, 5
# The largest step from random vectors, and from WeMAP's, which have less far to go.
RATE, WEMAP_RATE = 0.035, 0.02
# The first topics are found in a sample of so many passages, or of so many for each topic.
SAMPLE_DOCUMENTS, SAMPLE_PER_TOPIC = 30_000, 40
# One clustering is enough for a corpus that outgrows the sample, if its passages average this long.
LONG_PASSAGE_TOKENS = 32
# An earlier model without topics knows nothing of the new text, so an update first trains
# skip-gram for this part of its run.
SKIP_GRAM_FRACTION = 0.4
# Shared negatives together weigh as much as word2vec's default of five separate ones.
NOISE_MASS = 5


@dataclasses.dataclass(frozen=True)
class EvenStart:
    """The schedule of a run whose topics start alike. The paper gives none.

    At a low rate the topics follow what many documents have in common. At a high one the vectors
    learn, but each topic also learns by heart the documents that it happens to have. So the rate is
    low until the topics have parted, and no topic is pruned until then.

    Attributes:
        epochs: The default. Eq. 8 acts once in each, and takes dozens to part the topics.
        rate: The default rate once they have parted, from which it falls linearly.
        parted: The part of the run after which they count as parted.
        paired: The part after which STE-Diff stops training as STE-Same, which parts them better.
        parting_rates: The rate rises from the first of these to the second until they have parted.
            None stands for a rise to the run's own rate, from a 200th of it.
    """

    epochs: int
    rate: float
    parted: float
    paired: float
    parting_rates: tuple[float, float] | None = None


RANDOM_START = EvenStart(epochs=60, rate=RATE, parted=0.7, paired=0.7)
PUBLISHED_START = EvenStart(
    epochs=72, rate=0.1, parted=0.5, paired=0.65, parting_rates=(0.0015, 0.007)
)
# At that rate, no row of the published model may move further than this while it is in a window.
PUBLISHED_LONGEST_MOVE = 0.5
# The options that --published stands for.
PUBLISHED = {
    "tied": False,
    "init": "random",
    "passages": False,
    "keep_copies": True,
    "evidence_weight": 1.0,
}


@dataclasses.dataclass(frozen=True)
class SteSettings(Settings):
    """The options of `jetools train-ste`. None means "as the other options imply"."""

    topics: int = option(10, "Number of topics; 1 gives plain skip-gram.", range=(1, MAX_TOPICS))
    dim: int = option(100, "Length of a vector.", range=(1, MAX_DIM))
    variant: str = option(
        "same",
        "Whether the two words of a pair have the same topic, or each its own.",
        choices=("same", "diff"),
    )
    same_topic: float | None = option(
        None,
        "Chance that a pair must share its topic: from 0 (diff) to 1 (same). Overrides --variant.",
        range=(0, 1),
        metavar="P",
    )
    tied: bool = option(
        True, "Whether a word's vectors in all topics share a part.", flags="--tied/--untied"
    )
    shrinkage: float = option(
        0.03, "Pull of a word's vector in a topic towards the shared part.", range=(0, math.inf)
    )
    min_sense_count: float = option(
        10.0, "Expected count that earns a word its own vector in a topic.", range=(0, math.inf)
    )
    init: str = option(
        "warm",
        "Start the topics from word vectors and k-means, or at random.",
        choices=("warm", "random"),
    )
    warm_fraction: float | None = option(
        None,
        "Train skip-gram for this part of the run, and start from that in place of WeMAP.",
        range=(0, 1),
        shown=f"0; {SKIP_GRAM_FRACTION} with --init-from",
    )
    live_topics: int = option(
        4, "Most topics that a document trains at once.", range=(1, MAX_TOPICS)
    )
    prune: float = option(
        0.2, "Drop topics under this times a document's top one; 0 keeps all topics.", range=(0, 1)
    )
    window: int = option(10, "Context words on each side.", range=(1, MAX_WINDOW))
    dynamic_window: bool = option(
        True,
        "Whether each window's width is drawn from 1 to --window.",
        flags="--dynamic-window/--fixed-window",
    )
    negative: int = option(
        3, "Negative samples. Shared ones together weigh as five.", range=(1, MAX_NEGATIVES)
    )
    shared_negatives: bool = option(True, "Whether one set of negatives serves a whole window.")
    sample: float = option(
        1e-4, "Subsample words more frequent than this; 0 keeps all.", range=(0, math.inf)
    )
    epochs: int | None = option(
        None,
        "Passes over the corpus.",
        range=(1, 100_000),
        shown=f"1; up to {MOST_WEMAP_EPOCHS} on a small corpus; 5 to 30 with --topics 1; "
        f"{PUBLISHED_START.epochs} with --published",
    )
    inner_iterations: int = option(1, "Gradient steps for each E-step.", range=(1, 1000))
    learning_rate: float | None = option(
        None,
        "The largest step size; it then falls linearly to zero.",
        range=(1e-9, 1e30),
        shown=f"{WEMAP_RATE} from WeMAP's vectors; {PUBLISHED_START.rate} with --published; "
        f"else {RATE}",
    )
    evidence_weight: float = option(
        0.5, "Weight of a token's context, against its document, in Eq. 14.", range=(0, 1000)
    )
    split_docs: int | None = option(
        None,
        "Split documents into passages of at most N known words.",
        range=(2, MAX_DOCUMENT_TOKENS),
        metavar="N",
        shown=f"{PASSAGE_TOKENS} if the documents are long, else {PAGE_TOKENS}; none with "
        "--topics 1 or --whole-documents",
    )
    seed: int = option(0, "Seed of all random choices.", range=(0, MAX_SEED))
    deterministic: bool = option(False, "Give the same bytes each time, on one thread.")
    passages: bool = option(
        True,
        "Whether a long document is fitted as passages, with their average as its mixture.",
        flags="--passages/--whole-documents",
    )
    keep_copies: bool = option(False, "Learn topics from every copy of a text, not only the first.")
    share_out: str = option(
        "passages",
        "What the ranks of --mpi take in turn. With documents, each tokenizes only its own.",
        choices=("passages", "documents"),
    )
    subwords: bool | None = option(
        None,
        "Move each word's one vector towards what its spelling predicts.",
        shown="on; off with --untied",
    )
    starts: int | None = option(
        None,
        "Clusterings that a warm start compares.",
        range=(1, 100),
        shown="3 for short or few texts, else 1",
    )
    anchor: float = anchor_field()
    keep_topics: bool = option(
        True,
        "With --init-from an STE model: whether its topics go on, or only its vectors are used.",
        flags="--keep-topics/--fresh-topics",
    )

    senses: bool | None = option(
        None,
        "Find each word's senses in its contexts, and store them.",
        shown="on; off with --topics 1 or --untied",
    )
    published: bool = option(False, "Train the paper's own model, and use it as the paper does.")

    @property
    def starts_even(self) -> bool:
        return self.init == "random" and self.topics > 1

    @property
    def starts_from_wemap(self) -> bool:
        return self.init == "warm" and self.topics > 1 and not self.warm_fraction

    @property
    def finds_senses(self) -> bool:
        return self.tied and self.topics > 1 if self.senses is None else self.senses

    @property
    def uses_subwords(self) -> bool:
        return self.tied if self.subwords is None else self.subwords

    @property
    def drops_copies(self) -> bool:
        return self.topics > 1 and not self.keep_copies

    @property
    def same_topic_chance(self) -> float:
        return float(self.variant == "same") if self.same_topic is None else self.same_topic

    @property
    def mixture_width(self) -> int:
        """How many topics a document may have at once."""
        return (
            min(self.topics, self.live_topics)
            if self.prune and not self.starts_even
            else self.topics
        )

    @property
    def negative_weight(self) -> float:
        return NOISE_MASS / self.negative if self.shared_negatives else 1.0

    @property
    def peak_rate(self) -> float:
        usual = self.even_start.rate if self.starts_even else RATE
        return self.learning_rate or (WEMAP_RATE if self.starts_from_wemap else usual)

    @property
    def even_start(self) -> EvenStart:
        return PUBLISHED_START if self.published else RANDOM_START

    @property
    def longest_move(self) -> float:
        """How far a row may move while its word is in a window; 0 for no limit."""
        return PUBLISHED_LONGEST_MOVE if self.published else 0.0

    @property
    def sample_size(self) -> int:
        """The most passages that are clustered for the first topics, and measured at the end."""
        return max(SAMPLE_DOCUMENTS, SAMPLE_PER_TOPIC * self.topics)

    def with_published(self) -> "SteSettings":
        """With the options that --published stands for, unless they were given."""
        if not self.published:
            return self
        settings = self.inheriting(PUBLISHED)
        if settings.tied or settings.init != "random":
            raise UsageError(
                "--published has untied vectors and a random start. Drop --tied and --init warm, "
                "or drop --published."
            )
        return settings

    def resolved(self, tokens: int, passages: int) -> "SteSettings":
        """With no None left that shapes the training, for so many words in so many passages."""
        is_ample = self.sample_size < passages and tokens >= LONG_PASSAGE_TOKENS * passages
        return dataclasses.replace(
            self,
            epochs=self.epochs or self._default_epochs(tokens),
            learning_rate=self.peak_rate,
            warm_fraction=self.warm_fraction or 0.0,
            starts=self.starts or (1 if is_ample else 3),
            same_topic=self.same_topic_chance,
            subwords=self.uses_subwords,
            senses=self.finds_senses,
        )

    def _default_epochs(self, tokens: int) -> int:
        """From WeMAP's vectors, the rule gives each word of the vocabulary about as many steps.

        By Heaps' law a vocabulary grows as the root of its corpus, so the epochs fall as that root.
        """
        if self.starts_from_wemap:
            return min(math.ceil(math.sqrt(ONE_EPOCH_TOKENS / max(tokens, 1))), MOST_WEMAP_EPOCHS)
        return self.even_start.epochs if self.starts_even else skip_gram_epochs(tokens)


def skip_gram_epochs(tokens: int) -> int:
    """The epochs from random vectors. A small corpus needs more, and can afford them."""
    return min(max(round(5 * (1e7 / max(tokens, 1)) ** 0.75), 5), 30)
