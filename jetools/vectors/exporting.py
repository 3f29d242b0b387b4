"""Writes a table of vectors in the formats that other tools load, a block of words at a time."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from jetools.corpus.tokens.phrase_list import phrase_token
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.unspaced import as_written
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats import model2vec
from jetools.formats.array_vectors import BlockedArray, write_npz, write_safetensors
from jetools.formats.fasttext import HashedNgrams, write_fasttext
from jetools.formats.oddities import Oddities
from jetools.formats.text_vectors import VectorRows, format_rows
from jetools.formats.tsv import text_cells, without_formulas
from jetools.formats.vector_words import respellings
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import Output
from jetools.runtime.memory import MIB, format_size
from jetools.runtime.messages import warn
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.table import WordVectors

# Values formatted in one piece of work for a thread. It affects only speed and memory.
BLOCK_VALUES = 1 << 16
# In few dimensions, the words' own strings would outweigh their values.
_MAX_BLOCK_WORDS = 1 << 12
# A thread holds the text of a few blocks, each as an array, as bytes and as lines.
BYTES_PER_THREAD = 8 * MIB
# One thread writes all the text, and could not keep more of them busy.
MAX_THREADS = 8
# Padding the words of an .npz is worth a warning once it outweighs the vectors and this too.
_HARMLESS_PADDING = 32 * MIB
_SEPARATOR = re.compile(r"[ \t\n\r\v\f]")
_SEPARATOR_OR_NUL = re.compile(r"[ \t\n\r\v\f\0]")
# Readers of labels drop NULs, byte-order marks and outer spaces, which could make two equal.
_NOT_IN_LABEL = re.compile(r"[\t\n\r\v\f\0\ufeff]|^ | \Z")
_LINE_END = re.compile(r"[\n\r]")
# NumPy pads strings with NULs, and so drops those at the end.
_LAST_NUL = re.compile(r"\0\Z")
# Model2Vec has its own token for unknown words, and its tokenizer keeps only single inner spaces.
_NOT_IN_TOKEN = re.compile(r"(?<=^\[UNK)\]\Z|[\t\n\r]|^ | \Z|(?<= ) ")


@dataclasses.dataclass(frozen=True)
class Exporter:
    """Writes `words` and their `vectors` to `output`. Each public method writes one format.

    `columns` are further facts about each row, by name. Text is formatted on `threads` threads, and
    the formats that store an array use `dtype`.
    """

    words: list[str]
    vectors: Floats
    columns: Mapping[str, AnyArray]
    output: Output
    threads: int = 1
    dtype: str = "float32"

    def word2vec(self) -> None:
        self.output.write(b"%d %d\n" % self.vectors.shape)
        self.glove()

    def glove(self) -> None:
        self._lines(self._encoder(_SEPARATOR, " "), format_rows)

    def word2vec_binary(self) -> None:
        self.output.write(b"%d %d\n" % self.vectors.shape)
        starts = self._encoder(_SEPARATOR, " ")
        self._lines(starts, lambda rows: [row.astype("<f4").tobytes() + b"\n" for row in rows])

    def tsv(self) -> None:
        titles = ["word", *self.columns, *(f"v{i}" for i in range(self.vectors.shape[1]))]
        self.output.write("\t".join(titles).encode() + b"\n")
        spelt, oddities = self._speller(_LINE_END), Oddities()

        def starts(block: slice) -> list[bytes]:
            facts = (map(str, column[block]) for column in self.columns.values())
            rows = zip(text_cells(spelt(block), oddities), *facts, strict=True)
            return ["\t".join(row).encode() + b"\t" for row in rows]

        self._lines(starts, lambda rows: format_rows(rows, b"\t"))
        oddities.warn()

    def projector(self, labels: Output) -> None:
        """The Projector takes one column of labels with no header, and skips a blank label."""
        spelt, oddities = self._speller(_NOT_IN_LABEL, visible=True), Oddities()
        for block in self._blocks():
            labels.write("\n".join([*without_formulas(spelt(block), oddities), ""]).encode())
        oddities.warn()
        self._lines(lambda b: [b""] * len(self.words[b]), lambda rows: format_rows(rows, b"\t"))

    def npz(self) -> None:
        longest = max(self.words, key=len)
        width, count = max(len(longest), 1), len(self.words)
        if 4 * width * count > max(self.vectors.nbytes, _HARMLESS_PADDING):
            warn(
                f"NumPy pads every word to the longest, {longest[:20]!r}, of {width:,} characters, "
                f"so loading the words takes {format_size(4 * width * count)}. "
                "--format safetensors pads nothing."
            )
        words = map(self._speller(_LAST_NUL), spans(count, 1 + BLOCK_VALUES // width))
        arrays = {"words": BlockedArray(f"<U{width}", (count,), words), "vectors": self._array()}
        for name, column in self.columns.items():
            blocks = map(column.__getitem__, self._blocks())
            arrays[f"{name}s"] = BlockedArray(column.dtype.str, column.shape, blocks)
        write_npz(self.output, arrays)

    def safetensors(self) -> None:
        write_safetensors(
            self.output, "vectors", self._array(), lambda: (self.words[b] for b in self._blocks())
        )

    def fasttext(self, counts: Counts, ngrams: HashedNgrams) -> None:
        spelt = self._encoder(_SEPARATOR_OR_NUL, "")

        def blocks() -> Iterator[VectorRows]:
            return (VectorRows(spelt(block), self.vectors[block]) for block in self._blocks())

        write_fasttext(self.output, blocks, counts, ngrams)

    def _blocks(self) -> Iterator[slice]:
        return word_blocks(*self.vectors.shape)

    def _array(self) -> BlockedArray:
        blocks = (_narrowed(self.vectors[block], self.dtype) for block in self._blocks())
        return BlockedArray(_stored_type(self.dtype), self.vectors.shape, blocks)

    def _speller(
        self, unfit: re.Pattern[str], visible: bool = False
    ) -> Callable[[slice], list[str]]:
        """Gives a block's words as a format can hold them, and no two the same."""
        new = respellings(self.words, unfit, visible)
        return lambda block: [new.get(word, word) for word in self.words[block]]

    def _encoder(self, unfit: re.Pattern[str], end: str) -> Callable[[slice], list[bytes]]:
        spelt = self._speller(unfit)
        return lambda block: [(word + end).encode() for word in spelt(block)]

    def _lines(
        self, starts: Callable[[slice], list[bytes]], finish: Callable[[Floats], list[bytes]]
    ) -> None:
        def ends(block: slice) -> tuple[slice, list[bytes]]:
            return block, finish(self.vectors[block])

        with Progress("writing", len(self.words), "words") as progress:
            for block, done in parallel_map(ends, self._blocks(), self.threads):
                self.output.write(b"".join(map(bytes.__add__, starts(block), done)))
                progress.advance(len(done))


def export_order(counts: AnyArray, top: int | None = None) -> Counts | None:
    """The ids of the `top` words by falling `counts`, or None if that is all ids in their order.

    Most formats hold no counts, so their readers take the order of the rows for that of frequency.
    """
    if (top is None or top >= len(counts)) and (counts[:-1] >= counts[1:]).all():
        return None
    return np.argsort(-counts, kind="stable")[:top]


def written_words(vocabulary: Vocabulary) -> list[str]:
    """The words as other tools will ask for them: a Chinese phrase has no underscore.

    It keeps the underscore if another word is already spelt without it.
    """
    tokens = map(phrase_token, vocabulary.tokenization.phrases)
    spelt = {token: as_written(token) for token in tokens if not token.isascii()}
    free = {new: old for old, new in spelt.items() if new != old and new not in vocabulary.ids}
    renamed = {old: new for new, old in free.items()}
    return list(map(renamed.get, vocabulary.words, vocabulary.words)) if free else vocabulary.words


def write_word2vec(
    table: WordVectors, output: Output, threads: int, words: list[str] | None = None
) -> None:
    """Write `table` to `output` as word2vec's text, formatted on up to `threads` threads.

    `words` take the place of the table's own.
    """
    words, vectors = words or table.words, table.vectors
    if table.counts is not None and (order := export_order(table.counts)) is not None:
        words, vectors = list(map(words.__getitem__, order.tolist())), vectors[order]
    Exporter(words, vectors, {}, output, min(threads, MAX_THREADS)).word2vec()


def without_separators(words: list[str]) -> list[str]:
    """The `words` with _ for white space, and no two the same. It warns if any is respelt."""
    new = respellings(words, _SEPARATOR)
    return list(map(new.get, words, words)) if new else words


def write_model2vec(
    outputs: Sequence[Output],
    words: list[str],
    rows_of: Callable[[list[str]], Floats],
    width: int,
    tokenizer: Tokenizer,
    dtype: str,
) -> None:
    """Write `words` to `outputs`, the open model2vec.FILES, with the rules of `tokenizer`.

    `rows_of` gives some words' rows of `width` values, which are stored as `dtype`. A last row of
    zeros is for unknown words.
    """
    tensor, tokens, config = outputs

    def rows() -> Iterator[AnyArray]:
        with Progress("writing", len(words), "words") as progress:
            for block in word_blocks(len(words), width):
                yield _narrowed(rows_of(words[block]), dtype)
                progress.advance(len(words[block]))
        yield np.zeros(width)

    shape = (len(words) + 1, width)
    write_safetensors(tensor, model2vec.TENSOR, BlockedArray(_stored_type(dtype), shape, rows()))
    spelt = respellings(words, _NOT_IN_TOKEN)
    # A phrase is matched by its spaced form, unless that is a word of its own.
    own = {spelt.get(word, word) for word in words if " " in word}
    spelt |= {phrase_token(phrase): phrase for phrase in tokenizer.phrases if phrase not in own}
    blocks = ([spelt.get(word, word) for word in words[b]] for b in word_blocks(len(words)))
    model2vec.write_tokenizer(tokens, blocks, tokenizer.rules, own.union(tokenizer.phrases))
    model2vec.write_config(config, width, dtype)


def word_blocks(words: int, dim: int = 1) -> Iterator[slice]:
    """Slices of so many `words` with `dim` values each, small enough to format at once."""
    return iter(spans(words, min(1 + BLOCK_VALUES // dim, _MAX_BLOCK_WORDS)))


def _stored_type(dtype: str) -> str:
    return np.dtype(dtype).newbyteorder("<").str


def _narrowed(rows: Floats, dtype: str) -> AnyArray:
    if (largest := float(np.abs(rows).max(initial=0))) > float(np.finfo(dtype).max):
        raise JetoolsError(f"a value of {largest:g} does not fit {dtype}. Leave out --dtype.")
    return rows.astype(_stored_type(dtype), copy=False)
