"""Ranks documents by their vectors, by BM25 and by their spelling together."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, unit_rows
from jetools.text_search.signals import Openings, Postings, Vectors
from jetools.vectors.top_k import top_k

# The vectors and BM25 each name so many candidates. Scores are standardised over those alone, so
# that the balance between them does not depend on the size of the collection.
CANDIDATES = 1000
# The spelling's share rises between these shares as its best cosine rises between these cosines.
# A query that is spelt almost like some document is a title or a code, and not a question.
SPELLING_COSINES, SPELLING_SHARES = (0.5, 0.75), (0.1, 0.8)
# Typos and codes lower that cosine and yet call for spelling, so their share times this is added.
UNUSUAL_BONUS = 0.5
# The query moves towards so many of the best documents, and all are scored again.
FEEDBACK_DOCUMENTS = 5


@dataclasses.dataclass(frozen=True)
class Match:
    """The document named `document` was found for `query`.

    Matches go by falling `score`, in standard deviations above the query's average candidate.
    `similarity` is the cosine of the two text vectors alone. `row` is the document's place in the
    corpus, from 0, and `text` is how it starts.
    """

    query: str
    document: str
    similarity: float
    row: int
    text: str
    score: float


@dataclasses.dataclass(frozen=True, eq=False)
class Query:
    """A text, its unit vector or zeros, and its stems with their counts.

    `label` stands for it in the results. If it is a document, its `row` is never found.
    `unusual` is the share of its tokens that have a digit, or that no document has.
    """

    label: str
    text: str
    vector: Floats
    stems: Counts
    counts: AnyArray
    row: int = -1
    unusual: float = 0

    @property
    def has_words(self) -> bool:
        return bool(len(self.stems) or self.vector.any())


def rank(
    query: Query,
    vectors: Vectors,
    postings: Postings,
    openings: Openings | None,
    top: int,
    vector_share: float,
) -> tuple[Counts, Doubles]:
    """The `top` documents and their scores; of equals, the earlier first.

    The vectors have `vector_share` of what the spelling leaves, and BM25 has the rest. Without
    `openings`, spelling does not count.
    """
    count = max(CANDIDATES, top + (query.row >= 0))
    bm25 = postings.scores(query.stems, query.counts)
    matching = np.flatnonzero(bm25 > 0)
    pool = matching[top_k(bm25[matching], count)]
    if query.vector.any():
        pool = np.concatenate([pool, vectors.best(query.vector, count)])
    if not len(pool := np.unique(pool[pool != query.row])):
        return pool, np.empty(0)
    fixed, left = (1 - vector_share) * _standardized(bm25[pool]), 1.0
    if openings is not None:
        cosines = openings.cosines(query.text, pool)
        closest = cosines.max() + UNUSUAL_BONUS * query.unusual
        left = 1 - float(np.interp(closest, SPELLING_COSINES, SPELLING_SHARES))
        fixed = left * fixed + (1 - left) * _standardized(cosines)

    def scores(vector: Floats) -> Doubles:
        return fixed + left * vector_share * _standardized(vectors.scores(vector, pool))

    best = pool[top_k(scores(query.vector), FEEDBACK_DOCUMENTS)]
    feedback = unit_rows(1 / np.arange(1, len(best) + 1) @ vectors.rows(best))
    final = scores(unit_rows(query.vector + feedback))
    order = top_k(final, top)
    return pool[order], final[order]


def _standardized(scores: Floats) -> Doubles:
    centred = scores.astype(np.float64) - scores.mean(dtype=np.float64)
    return np.asarray(centred / (centred.std() or 1))
