from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, Ids
from jetools.vectors.subwords.spellings import Postings, Spellings

MOST_LETTERS: int
COLUMNS: int
MOST_RELATIVES: int
MOST_PARTS: int
NGRAMS: int
PREFIXES: int
STEMS: int
DELETIONS: int

def list_keys(spellings: Spellings, kind: int, words: Counts, entries: AnyArray) -> int: ...
def sum_by_word(index: Postings, values: Floats, sums: Floats) -> None: ...
def sum_by_key(
    index: Postings, places: AnyArray, weights: Floats, rows: Floats, sums: Floats
) -> None: ...
def multiply(
    ngrams: Postings, squares: Floats, diagonal: Floats, columns: Floats, product: Floats
) -> None: ...
def solve(
    ngrams: Postings,
    squares: Floats,
    diagonal: Floats,
    inverses: Floats,
    steps: int,
    residual: Floats,
    solution: Floats,
    work: Floats,
) -> None: ...
def add_rows(
    out: Floats, targets: Counts, rows: Floats, sources: Counts, weights: Floats
) -> None: ...
def find_relatives(
    spellings: Spellings,
    stems: Postings,
    units: Floats,
    words: Counts,
    relatives: Ids,
    rules: Ids,
    weights: Floats,
) -> None: ...
def add_ngrams(
    ngrams: Postings,
    squares: Floats,
    rows: Floats,
    sums: Floats,
    places: AnyArray,
    queries: Spellings,
    out: Floats,
) -> None: ...
def correct(
    spellings: Spellings, deletions: Postings, counts: Doubles, queries: Spellings, out: Counts
) -> None: ...
def find_parts(
    spellings: Spellings, deletions: Postings, queries: Spellings, out: Counts
) -> None: ...
