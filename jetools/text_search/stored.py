"""Reads the vectors that `embed` stored, and checks them against the corpus and the model."""

from collections.abc import Iterator

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.runtime.arrays import Doubles, Floats, unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.messages import counted, note, warn
from jetools.text_search.embedder import Embedder
from jetools.text_search.streaming import DocumentBatch, map_batches

# Documents of each batch that are embedded again, to be compared with their stored rows.
CHECKED_DOCUMENTS = 64
# The spelling columns depend on the model only through the words' weights, so one text keeps a
# cosine near 1 there under any model of its language. Below this, it is another text.
SAME_TEXT = 0.8
# The other columns have a cosine near 0 under two unrelated models, and near 1 after an update.
SAME_SPACE = 0.5
# A mean cosine above this is the very same model, with room for rows kept as float16.
SAME_MODEL = 0.999
# With more than this share of other texts, the corpus is another one, not an edited one.
MOST_CHANGED = 0.1

_REMEDY = "Make it again with `jetools embed` and the same options, or leave out --vectors."


class StoredVectors:
    """A .npy file with a row for each document, read once from start to end."""

    def __init__(self, source: Input, embedder: Embedder) -> None:
        self._source, self._embedder = source, embedder
        try:
            version = np.lib.format.read_magic(source)
            read_header = getattr(np.lib.format, f"read_array_header_{min(version[0], 2)}_0")
            shape, by_column, self._dtype = read_header(source)
        except (ValueError, AttributeError, EOFError) as error:
            raise self._error("it is not a .npy file") from error
        if len(shape) != 2 or by_column or self._dtype.kind != "f":
            raise self._error("it does not hold floating-point rows in C order")
        self._rows, width = shape
        if width != embedder.width:
            raise self._error(
                f"its rows have {counted(width, 'column')}, but this model and --spelling-dim "
                f"give {embedder.width:,}"
            )
        self._checked, self._changed, self._first_changed = 0, 0, ""
        self._compared, self._cosine_sum = 0, 0.0

    def batches(self, blocks: Blocks, threads: int) -> Iterator[tuple[DocumentBatch, Floats]]:
        """Each batch of the corpus with its stored rows."""
        documents = 0
        for batch, places, fresh in map_batches(
            self._embed_sample, blocks, self._embedder.tokenizer, threads, "searching"
        ):
            documents += batch.count
            if documents > self._rows:
                raise self._error(
                    f"it has {counted(self._rows, 'row')}, but {blocks.label} has more documents"
                )
            rows = self._read(batch.count)
            self._compare(rows[places], fresh, [batch.names[place] for place in places])
            yield batch, rows
        if documents != self._rows:
            raise self._error(
                f"it has {counted(self._rows, 'row')}, but {blocks.label} has "
                f"{counted(documents, 'document')}"
            )
        self._judge(blocks.label)

    def _embed_sample(self, batch: DocumentBatch) -> tuple[DocumentBatch, list[int], Floats]:
        spread = np.linspace(0, batch.count - 1, min(batch.count, CHECKED_DOCUMENTS))
        places, lines = spread.round().astype(int).tolist(), batch.text.split(b"\n")
        return batch, places, self._embedder.block(b"".join(lines[n] + b"\n" for n in places))

    def _read(self, count: int) -> Floats:
        size = count * self._embedder.width * self._dtype.itemsize
        if len(data := self._source.read(size)) < size:
            raise self._error("it is cut short")
        rows = np.frombuffer(data, self._dtype).reshape(count, -1).astype(np.float32, copy=False)
        if not np.isfinite(rows).all():
            raise self._error("it holds NaN or infinity")
        return unit_rows(rows)

    def _compare(self, stored: Floats, fresh: Floats, names: list[str]) -> None:
        dim = self._embedder.dim
        meanings = _cosines(stored[:, :dim], fresh[:, :dim])
        has_spelling = self._embedder.width > dim
        if has_spelling:
            changed = _cosines(stored[:, dim:], fresh[:, dim:]) < SAME_TEXT
        else:
            changed = meanings < SAME_SPACE
        self._checked += len(names)
        self._changed += int(changed.sum())
        if changed.any() and not self._first_changed:
            self._first_changed = names[changed.argmax()]
        comparable = ~changed & fresh[:, :dim].any(axis=1)
        self._compared += int(comparable.sum())
        self._cosine_sum += float(meanings[comparable].sum())

    def _judge(self, corpus: str) -> None:
        problem = (
            f"{self._changed:,} of the {counted(self._checked, 'row')} that were checked are not "
            f"what their documents in {corpus} give (first: {self._first_changed})"
        )
        if self._changed > MOST_CHANGED * self._checked:
            raise self._error(problem)
        if self._changed:
            warn(f"{self._source.label}: {problem}. {_REMEDY}")
        cosine = self._cosine_sum / self._compared if self._compared else 1
        if cosine < SAME_SPACE:
            raise self._error(
                f"another model made it, as its rows' mean cosine with this one's is {cosine:.2f}"
            )
        if cosine < SAME_MODEL:
            note(
                f"{self._source.label}: another version of the model made it. Its rows have a "
                f"mean cosine of {cosine:.3f} with this one's."
            )

    def _error(self, problem: str) -> JetoolsError:
        return JetoolsError(f"{self._source.label}: {problem}. {_REMEDY}")


def _cosines(first: Floats, second: Floats) -> Doubles:
    """Row by row. Two rows of zeros agree."""
    cosines = np.einsum("ij,ij->i", unit_rows(first), unit_rows(second))
    return np.where(first.any(axis=1) | second.any(axis=1), cosines, 1).astype(np.float64)
