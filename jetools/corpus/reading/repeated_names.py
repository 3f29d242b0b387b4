"""Notices documents that share a name, in a fixed amount of memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.reading.documents import LineNames, Piece
from jetools.formats.oddities import Oddities, Oddity
from jetools.runtime.messages import printable

_REPEATED_NAME = Oddity(
    "name",
    "ids are repeated: several documents are called {first}. Each keeps its own place in the "
    "results. To tell them apart by name, choose another --id-field.",
)
# 2 MiB of hashes. Beyond that many names, those whose hashes end in more and more zero bits are
# kept, which still shows files that each number their records from the start.
MOST_HASHES = 1 << 18
_FIRST_LINES = 100


def warn_of_repeated_names(blocks: Iterable[Piece], oddities: Oddities) -> Iterator[Piece]:
    """Passes the blocks on, and adds a warning at the first name that it has seen before."""
    seen, mask = np.empty(0, np.int64), 0
    blocks = iter(blocks)
    for block in blocks:
        yield block
        # Numbered lines repeat only where a file is given twice, which its first lines show.
        if isinstance(block.names, LineNames) and block.names.lines.start > _FIRST_LINES:
            continue
        hashes = np.fromiter(map(hash, block.names), np.int64, len(block.names))
        # A stable sort merges two sorted runs in linear time.
        seen = np.concatenate([seen, np.sort(hashes[hashes & mask == 0])])
        seen.sort(kind="stable")
        if len(repeated := seen[1:][seen[1:] == seen[:-1]]):
            name = block.names[int(np.isin(hashes, repeated).argmax())]
            oddities.add(_REPEATED_NAME, f"'{printable(name):.80}'")
            break
        while len(seen) > MOST_HASHES:
            mask = 2 * mask + 1
            seen = seen[seen & mask == 0]
    yield from blocks
