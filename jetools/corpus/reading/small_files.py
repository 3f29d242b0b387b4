"""Reads a folder's small files many at a time, and picks out those that are plainly just text."""

import itertools
import os
import re
from collections.abc import Iterator

import numpy as np

from jetools.corpus.reading._plain_rows import read_plain_files
from jetools.corpus.reading.corpus_file import ReadingRequest, folder_fields
from jetools.runtime.io.locations import Location
from jetools.runtime.io.overlap import output_inodes
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map

# A larger file takes longer to tokenize than to open in the usual way.
_LARGEST_FILE = 1 << 15
_FILES_AT_ONCE = 64
# Any other extension may name a layout. The names of messages are often numbers.
_PLAIN_NAME = re.compile(r".*\.(txt|text|md|rst|eml|\d+)|(.*/)?[^./]*", re.IGNORECASE)


def plain_small_files(
    folder: Location, paths: Iterator[str], request: ReadingRequest
) -> Iterator[tuple[str, bytes | None]]:
    """Each path with its text, or with None if the usual readers must judge the file.

    So this decides how fast a file is read, never how.
    """
    options = request.options
    asks_more = options.text_field or options.id_field or request.usual_field or options.encoding
    if asks_more or options.input_format not in ("auto", "text"):
        return ((path, None) for path in paths)
    root, outputs = os.path.join(folder, ""), np.array(output_inodes(), np.uint64)

    def has_fields(path: str) -> bool:
        return sum(map(bool, folder_fields(path, request.fields).values())) == len(request.fields)

    def read(batch: list[str]) -> Iterator[tuple[str, bytes | None]]:
        names = [root + path if _PLAIN_NAME.fullmatch(path) else "" for path in batch]
        if request.fields:
            names = [name if has_fields(name) else "" for name in names]
        texts = read_plain_files(active_build(), names, _LARGEST_FILE, outputs)
        return zip(batch, texts, strict=True)

    batches = iter(lambda: list(itertools.islice(paths, _FILES_AT_ONCE)), [])
    return itertools.chain.from_iterable(parallel_map(read, batches, request.threads))
