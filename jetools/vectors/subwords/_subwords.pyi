from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.vectors.subwords.directions import Directions
from jetools.vectors.subwords.guesser import NgramVectors, SubwordGuesser
from jetools.vectors.subwords.inflections import Inflections
from jetools.vectors.subwords.spellings import Postings, Spellings

MOST_LETTERS: int
MOST_RELATIVES: int
NGRAMS: int
PREFIXES: int
STEMS: int
DELETIONS: int

def list_keys(spellings: Spellings, kind: int, words: Counts, entries: AnyArray) -> int: ...
def sum_by_word(index: Postings, values: Floats, totals: Floats, shared: Floats) -> None: ...
def posteriors(
    directions: Directions, duals: AnyArray, noise: Floats, units: Floats, words: slice
) -> None: ...
def find_relatives(
    inflections: Inflections, spellings: Spellings, stems: Postings, words: Counts
) -> None: ...
def mean_offsets(
    inflections: Inflections,
    pairs: Counts,
    starts: Counts,
    pseudo_count: float,
    offsets: Floats,
    rules: Counts,
) -> None: ...
def borrow(
    inflections: Inflections,
    offsets: Floats,
    strengths: Floats,
    scale: float,
    words: Counts,
    rows: Floats,
) -> None: ...
def turn(directions: Directions, words: Counts, towards: Floats) -> None: ...
def add_ngrams(vectors: NgramVectors, ngrams: Counts, places: AnyArray, sums: Floats) -> None: ...
def guess(guesser: SubwordGuesser, queries: Spellings, out: Floats) -> None: ...
