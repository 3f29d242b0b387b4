"""The binary vector files of word2vec and GloVe."""

import re
from collections.abc import Iterator

import numpy as np

from jetools.formats.decoding import is_utf8, marked_encoding
from jetools.formats.text_vectors import BLOCK_BYTES, HEADER, VectorRows, trailing_numbers
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input

# Bounds the search for the end of a word, so that a corrupt file is refused at once.
MAX_WORD_BYTES = 1 << 16
# How far past its first space a word may go on. A longer search would match bytes of vectors.
_MAX_PHRASE_BYTES = 256
# The rest of a phrase, up to its last space.
_MORE_WORDS = re.compile(rb"[^\x00-\x1f]{0,%d} " % _MAX_PHRASE_BYTES)
# The high bytes of the float32 values that training gives: zero, and 2**-39 to 2**17 in size.
_USUAL_HIGH_BYTES = bytes(sign | high for sign in (0, 0x80) for high in (0, *range(0x2C, 0x48)))
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def looks_binary(head: bytes) -> bool:
    """Whether over 2% of the bytes are control codes. Random bytes have 9%, and text hardly any."""
    return not marked_encoding(head) and len(_CONTROL_BYTE.findall(head)) * 50 > len(head)


def is_word2vec_binary(head: bytes) -> bool:
    header = HEADER.match(head)
    if not header:
        return False
    dim, body = int(header[2]), head[header.end() :]
    first_line = body.lstrip().partition(b"\n")[0]
    if trailing_numbers(first_line) >= dim:
        return False
    first_vector = first_line.partition(b" ")[2][: 4 * dim]
    return looks_binary(body) or not first_vector.isascii()


class BinaryVectorReader:
    """word2vec's layout: after the header, each word, a space, float32 values, and perhaps LF."""

    def __init__(self, source: Input) -> None:
        header = HEADER.match(source.head)
        assert header is not None
        self._source, self.size = source, source.size
        self._ends_lines: bool | None = None
        source.read(header.end())
        self.count, self.dim = int(header[1]), int(header[2])

    def rows(self, threads: int = 1) -> Iterator[VectorRows]:
        size, done = 4 * self.dim, 0
        data, more = b"", True
        while more:
            piece = self._source.read(BLOCK_BYTES)
            data, more, at = data + piece, bool(piece), 0
            words: list[bytes] = []
            values = []
            while len(data) - at > (size + MAX_WORD_BYTES if more else 1):
                at += data[at] == ord("\n")
                space = data.find(b" ", at, at + MAX_WORD_BYTES)
                if space < 0 or space + size >= len(data):
                    raise self._broken(done + len(words), cut_short=not more)
                if more_words := _MORE_WORDS.match(data, space + 1):
                    space = self._end_of_word(data, space, more_words.end())
                after = data[space + size + 1 : space + size + 2]
                if self._ends_lines is None:
                    self._ends_lines = after == b"\n"
                if self._ends_lines and after not in b"\n":
                    raise self._broken(done + len(words), cut_short=False)
                words.append(data[at:space])
                at = space + 1 + size
                values.append(data[space + 1 : at])
            data = data[at:]
            vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, self.dim)
            check_finite(vectors, self._source.label, done)
            done += len(words)
            yield VectorRows(words, vectors)

    def _end_of_word(self, data: bytes, first_space: int, limit: int) -> int:
        """Which space before `limit` ends the word: it may be a phrase's, or a byte of the vector.

        After the wrong one, the values are absurd or the next record does not start in its place.
        """
        size = 4 * self.dim

        def faults(space: int) -> tuple[bool, ...]:
            end = space + 1 + size
            following = data[end : end + _MAX_PHRASE_BYTES]
            next_word = following.partition(b" ")[0]
            return (
                end > len(data),
                self._ends_lines is True and following[:1] not in b"\n",
                bool(data[space + 4 : end : 4].translate(None, _USUAL_HIGH_BYTES)),
                not is_utf8(data[first_space:space]),
                not is_utf8(next_word) or _CONTROL_BYTE.search(next_word) is not None,
            )

        return min((at for at in range(first_space, limit) if data[at] == ord(" ")), key=faults)

    def _broken(self, row: int, cut_short: bool) -> JetoolsError:
        problem = "cut short" if cut_short else "corrupt"
        return JetoolsError(
            f"{self._source.label}: it is {problem} at vector {row + 1:,} of {self.count:,}. "
            "Copy or download it again."
        )


def read_glove_binary(source: Input, words: int) -> tuple[Floats, Floats]:
    """The word rows and the context rows, without their biases."""
    data = bytearray()
    partial = 0
    with np.errstate(over="ignore", invalid="ignore"):
        while piece := source.read(BLOCK_BYTES):
            partial = len(piece) % 8
            data += np.frombuffer(piece, "<f8", len(piece) // 8).astype(np.float32).tobytes()
    width, extra = divmod(len(data) // 4, 2 * words)
    if partial or extra or width < 2:
        raise JetoolsError(
            f"{source.label}: its size does not fit GloVe's binary vectors for {words:,} words. "
            "It is cut short, or --vocab is not the vocabulary that it was trained with."
        )
    rows = np.frombuffer(data, np.float32).reshape(2 * words, width)
    check_finite(rows, source.label, 0)
    return rows[:words, :-1], rows[words:, :-1]


def check_finite(vectors: Floats, label: str, rows_before: int) -> None:
    finite = np.isfinite(vectors).all(axis=1)
    if not finite.all():
        raise JetoolsError(
            f"{label}: vector {rows_before + int(finite.argmin()) + 1:,} holds NaN or infinity. "
            "Training diverged, or the file is corrupt."
        )
