"""Writes a table of vectors in the formats that other tools load."""

import dataclasses
import json
import re
import struct
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import IO, cast

import numpy as np

from jetools.formats.text_vectors import format_rows
from jetools.formats.tsv import text_cells
from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import counted, warn
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map, spans

# Values formatted in one piece of work for a thread. It affects only speed and memory.
BLOCK_VALUES = 1 << 16
# Each thread holds the text of a few blocks, so this bounds the memory on a large server.
MAX_THREADS = 8
# The safetensors library refuses a longer header.
MAX_SAFETENSORS_HEADER = 100_000_000
_SEPARATOR = re.compile(r"[ \t\n\r\v\f]")


@dataclasses.dataclass(frozen=True)
class Exporter:
    """Each method writes one format. `columns` are further facts about each row, by name."""

    words: list[str]
    vectors: Floats
    columns: Mapping[str, AnyArray]
    output: Output
    threads: int = 1

    def word2vec(self) -> None:
        self.output.write(b"%d %d\n" % self.vectors.shape)
        self.glove()

    def glove(self) -> None:
        self._lines([word + b" " for word in self._single_tokens()], format_rows)

    def word2vec_binary(self) -> None:
        self.output.write(b"%d %d\n" % self.vectors.shape)
        starts = [word + b" " for word in self._single_tokens()]
        self._lines(starts, lambda rows: [row.astype("<f4").tobytes() + b"\n" for row in rows])

    def tsv(self) -> None:
        titles = ["word", *self.columns, *(f"v{i}" for i in range(self.vectors.shape[1]))]
        self.output.write("\t".join(titles).encode() + b"\n")
        cells = [text_cells(self.words), *(map(str, column) for column in self.columns.values())]
        starts = ["\t".join(row).encode() + b"\t" for row in zip(*cells, strict=True)]
        self._lines(starts, lambda rows: format_rows(rows, b"\t"))

    def projector(self, labels: Output) -> None:
        """The Embedding Projector takes one column of labels with no header, and no quoting."""
        labels.write(b"".join(word + b"\n" for word in self._single_tokens()))
        self._lines([b""] * len(self.words), lambda rows: format_rows(rows, b"\t"))

    def npz(self) -> None:
        with zipfile.ZipFile(cast(IO[bytes], self.output), "w") as archive:
            width = max(map(len, self.words), default=1)
            _add_array(archive, "words", self.words, f"<U{width}", (len(self.words),))
            for name, array in {"vectors": self.vectors, **self.columns}.items():
                key = name if array is self.vectors else f"{name}s"
                _add_array(archive, key, array, array.dtype.str, array.shape)

    def safetensors(self) -> None:
        tensor = {"dtype": "F32", "shape": self.vectors.shape}
        described = {
            "__metadata__": {"words": json.dumps(self.words, ensure_ascii=False)},
            "vectors": {**tensor, "data_offsets": [0, self.vectors.nbytes]},
        }
        header = json.dumps(described, ensure_ascii=False).encode()
        header += b" " * (-len(header) % 8)
        if len(header) > MAX_SAFETENSORS_HEADER:
            raise JetoolsError(
                f"{self.output.label}: {len(self.words):,} words do not fit the header of a "
                "safetensors file. Use --format npz."
            )
        self.output.write(struct.pack("<Q", len(header)) + header)
        for block in spans(len(self.words), 1 + BLOCK_VALUES // self.vectors.shape[1]):
            self.output.write(self.vectors[block].astype("<f4").tobytes())

    def _single_tokens(self) -> list[bytes]:
        if spaced := [word for word in self.words if _SEPARATOR.search(word)]:
            warn(
                f"wrote _ for the spaces in {counted(len(spaced), 'word')}, such as {spaced[0]!r}, "
                "as this format's readers would split them. npz keeps words as they are."
            )
            return [_SEPARATOR.sub("_", word).encode() for word in self.words]
        return [word.encode() for word in self.words]

    def _lines(self, starts: list[bytes], finish: Callable[[Floats], list[bytes]]) -> None:
        def lines(block: slice) -> list[bytes]:
            return list(map(bytes.__add__, starts[block], finish(self.vectors[block])))

        blocks = spans(len(starts), 1 + BLOCK_VALUES // self.vectors.shape[1])
        with Progress("writing", len(starts), "words") as progress:
            for done in parallel_map(lines, blocks, min(self.threads, MAX_THREADS)):
                self.output.write(b"".join(done))
                progress.advance(len(done))


def _add_array(
    archive: zipfile.ZipFile,
    name: str,
    rows: Sequence[str] | AnyArray,
    dtype: str,
    shape: tuple[int, ...],
) -> None:
    """Unlike np.savez, this stores no date and never holds all the padded words in memory."""
    entry = zipfile.ZipInfo(f"{name}.npy")
    entry.compress_type = zipfile.ZIP_DEFLATED if "U" in dtype else zipfile.ZIP_STORED
    entry.external_attr = 0o644 << 16
    with archive.open(entry, "w", force_zip64=True) as member:
        header = {"descr": dtype, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
        for block in spans(len(rows), 1024):
            member.write(np.asarray(rows[block], dtype).tobytes())
