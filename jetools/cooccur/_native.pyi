from jetools.runtime.arrays import AnyArray, Counts, Doubles, Ids

PACKED_ENTRY_BYTES: int
PLACES_AHEAD: int
RUN_READER_BYTES: int

def substream(stream: int, number: int) -> int: ...
def shuffle(records: AnyArray, stream: int) -> None: ...
def deal(records: AnyArray, first: int, stream: int, out: AnyArray, bounds: Counts) -> None: ...
def gather(dealt: AnyArray, bounds: Counts, bucket: int, skip: int, out: AnyArray) -> None: ...
def join_documents(ids: Ids, ends: Counts, separator: int, out: Ids) -> None: ...
def count_keys(keys: Ids, start: int, stop: int, counts: Ids) -> None: ...
def place_keys(keys: Ids, start: int, stop: int, next: Ids, places: Ids) -> None: ...
def group_rows(
    records: Ids, lengths: Counts, groups: int, out: Ids, address: int, addresses: AnyArray
) -> None: ...

class IndexedInput: ...

class IndexedText(IndexedInput):
    def __init__(
        self,
        starts: Counts,
        places: Ids,
        tokens: Ids,
        weights: AnyArray,
        symmetric: bool,
        heavy: Counts,
        shared: AnyArray,
    ) -> None: ...

class IndexedRecords(IndexedInput):
    def __init__(self, starts: Counts, places: Ids, records: AnyArray, scale: float) -> None: ...

class RowBuilder:
    def __init__(self, words: int) -> None: ...
    def share(self, text: IndexedText, number: int, start: int, stop: int) -> None: ...
    def records(
        self,
        indexed: IndexedInput,
        runs: list[tuple[int, int, int]],
        first: int,
        additions: Counts,
        scale: float,
        out: AnyArray,
    ) -> int: ...
    def packed(
        self,
        indexed: IndexedInput,
        runs: list[tuple[int, int, int]],
        first: int,
        additions: Counts,
        out: AnyArray,
        sizes: Counts,
        entries: Counts,
    ) -> int: ...
    def compact(
        self,
        indexed: IndexedInput,
        runs: list[tuple[int, int, int]],
        first: int,
        additions: Counts,
        scale: float,
        count_bits: int,
        out: Ids,
        lengths: Counts,
        sums: Doubles,
    ) -> int: ...
