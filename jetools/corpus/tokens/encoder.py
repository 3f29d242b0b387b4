"""The one way from text to word ids, for a whole corpus and for a single document alike."""

from collections.abc import Iterable, Sequence

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_table import IdTable
from jetools.runtime.arrays import Counts, Ids


class Encoder:
    """Drops tokens that are not in `words`, or with `keep_unknown` numbers them `len(words)`.

    Any number of threads may share one.
    """

    def __init__(
        self, words: Sequence[str], tokenizer: Tokenizer, keep_unknown: bool = False
    ) -> None:
        self._table, self._tokenizer = IdTable(words, keep_unknown), tokenizer

    def block(self, text: bytes) -> tuple[Ids, Counts]:
        """The ids of UTF-8 text, and how many of them come before each LF."""
        return self._table.encode(self._tokenizer.separate(text))

    def document(self, document: str | Iterable[str]) -> Ids:
        """The ids of a text. A list of tokens counts as their text, as it does in a corpus."""
        text = document if isinstance(document, str) else " ".join(document)
        return self.block(text.encode(errors="replace"))[0]
