from jetools.runtime.arrays import Floats
from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import WordUsage

LONGEST_PASSAGE: int

class FoldKernel:
    """The arguments are the fields of je_fold_table. `words` has a je_fold_word in each row."""

    def __init__(
        self,
        build: int,
        usage: WordUsage,
        words: Floats,
        corpus_shares: Floats,
        profile_scales: Floats,
        passage_words: int,
        iterations: int,
        smoothing: float,
        sharpness: float,
        tempering: float,
        prior_words: float,
    ) -> None: ...
    def shares(self, spans: Spans, explained_only: bool) -> Floats:
        """A row for each document. An empty one has the corpus's shares, or no explained ones."""
