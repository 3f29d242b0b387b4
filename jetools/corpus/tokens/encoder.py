"""The one way from text to word ids, for a whole corpus and for a single document alike."""

from collections.abc import Iterable, Iterator, Sequence

from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.token_lists import token_list_text
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_table import IdTable
from jetools.runtime.arrays import AnyArray, Counts, Ids


class Encoder:
    """Drops tokens that are not in `words`, or with `keep_unknown` numbers them `len(words)`.

    With `mark_breaks` as well, each punctuation mark that the tokenizer drops gets that number.
    Any number of threads may share one.
    """

    def __init__(
        self,
        words: Sequence[str],
        tokenizer: Tokenizer,
        keep_unknown: bool = False,
        mark_breaks: bool = False,
    ) -> None:
        self._table, self._tokenizer = IdTable(words, keep_unknown, mark_breaks), tokenizer

    def block(self, text: bytes) -> tuple[Ids, Counts]:
        """The ids of whole documents in UTF-8, and how many of them come before each LF."""
        return self.words(self._tokenizer.separate_words(text))

    def words(self, words: bytes | AnyArray) -> tuple[Ids, Counts]:
        """`block`, for text that has been through the tokenizer's `separate_words`."""
        return self._table.encode(self._tokenizer.phrases.join(words))

    def blocks(self, blocks: Iterable[Piece], threads: int) -> Iterator[tuple[Piece, Ids, Counts]]:
        """`block` on threads, for a corpus whose blocks may stop inside a document or a phrase."""

        def encode(block: Piece, words: bytes | AnyArray) -> tuple[Piece, Ids, Counts]:
            return block, *self.words(words)

        return self._tokenizer.map_blocks(encode, blocks, threads)

    def document(self, document: str | Iterable[str | int]) -> Ids:
        """The ids of a text, or of a list of tokens, which is read as it is in a corpus."""
        text = document if isinstance(document, str) else token_list_text(document)
        return self.block(text.encode(errors="replace"))[0]
