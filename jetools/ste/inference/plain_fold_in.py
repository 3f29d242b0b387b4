"""The paper's fold-in (section 3.4): Eq. 8 on a whole document, with the vectors fixed."""

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.spans import Spans
from jetools.ste.settings import SteSettings

ITERATIONS = 50
# One window is drawn for each token, within these bounds. The lower one averages out the random
# negatives in a short document, and the upper one bounds the time for a long one.
FEWEST_WINDOWS, MOST_WINDOWS = 48, 256
# Every document gets the same random numbers, so its result depends only on its words.
SEED = 0


class PlainFoldIn:
    """Starts from even shares of all topics. Threads may share one of these.

    Args:
        kernel: The kernel of the model's vectors.
        corpus_shares: The mixture that a document without words gets.
    """

    # A document is fitted whole.
    passage_tokens = 0

    def __init__(self, kernel: Kernel, corpus_shares: Floats) -> None:
        self._kernel, self._corpus_shares = kernel, corpus_shares

    def mixtures(self, spans: Spans) -> Floats:
        """p(z|d), a row for each document."""
        topics = len(self._corpus_shares)
        fitted = Mixtures.from_dense(np.ones((len(spans), topics), np.float32), topics)
        windows = np.clip(spans.lengths, FEWEST_WINDOWS, MOST_WINDOWS)
        self._kernel.fit(spans, fitted, windows, ITERATIONS, SEED)
        shares = fitted.dense(topics)
        shares[spans.lengths == 0] = self._corpus_shares
        return shares

    def explained(self, spans: Spans) -> Floats:
        """As `mixtures`, for the paper gives all text to the topics; zeros for no words."""
        return np.asarray(self.mixtures(spans) * (spans.lengths > 0)[:, None])

    @staticmethod
    def thread_bytes(settings: SteSettings) -> int:
        """The likelihood of each sampled pair of words, under each topic or pair of topics."""
        pairings = settings.topics * (settings.topics if settings.same_topic_chance < 1 else 1)
        return 4 * MOST_WINDOWS * 2 * settings.window * pairings
