"""Document retrieval: does the cosine of query and document add anything to BM25?"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import bm25s
import numpy as np
import pytrec_eval
from bm25s.stopwords import STOPWORDS_EN

from jetools.corpus.reading.sources import corpus_files
from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.splits import check_distinct
from jetools.evaluation.datasets.trec import Collection, Judgements, read_collections
from jetools.evaluation.probes.features import Documents, check_coverage, standardize, tfidf
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import RetrievalTask
from jetools.models import Model
from jetools.runtime.arrays import Doubles, Floats
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import check_writable, open_output
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING
from jetools.vectors.top_k import top_k

# A query's documents with their scores, as trec_eval takes them.
Ranking = dict[str, float]

METRICS = ("map", "ndcg")
# Documents ranked for each query, as in TREC's runs.
DEPTH = 1000
# The cosine's shares of the score that tuning tries.
WEIGHTS = np.arange(11) / 10
# Lucene's and Elasticsearch's defaults.
K1, B = 1.2, 0.75
# trec_eval allocates and scans an array as long as the highest grade. Real scales stop at about 4.
HIGHEST_GRADE = 1000


def prepare(
    data: Sequence[Location], task: RetrievalTask, text: TextOptions, resources: Resources
) -> Measurer:
    if task.run is not None:
        check_writable(task.run, corpus_files(data, TextOptions()))
    collections = read_collections(data, text, task.query_ids)
    check_distinct([collection.name for collection in collections])
    if task.run is not None and len(collections) > 1:
        raise UsageError("--run holds the ranking of one collection. Give them one at a time.")
    searches = [Search(collection, task, resources) for collection in collections]
    return lambda model: [measure for search in searches for measure in search.measure(model)]


class Search:
    """One collection. `_texts` has its documents and then its judged queries."""

    def __init__(self, collection: Collection, task: RetrievalTask, resources: Resources) -> None:
        self._resources = resources
        self._name, self._task, self._unwritten_run = collection.name, task, task.run
        self._documents = np.array(list(collection.documents), object)
        self._topics = [topic for topic in collection.queries if topic in collection.judgements]
        queries = [collection.queries[topic] for topic in self._topics]
        self._texts = Documents([*collection.documents.values(), *queries])
        self._judge = pytrec_eval.RelevanceEvaluator(_gains(collection), set(METRICS))
        if unjudged := len(collection.queries) - len(queries):
            warn(f"{self._name}: left out {counted(unjudged, 'topic')} with no judgements.")
        order = np.random.default_rng(task.seed).permutation(len(queries))
        tuning = len(queries) // 5 if task.weight is None else 0
        if task.weight is None and not tuning:
            raise JetoolsError(
                f"{self._name}: it has too few judged queries ({len(queries)}) to tune the "
                "weight on a fifth of them. Set it with --weight."
            )
        self._tuning, self._tested = np.sort(order[:tuning]), np.sort(order[tuning:])
        note(
            f"{self._name}: {counted(len(self._documents), 'document')}; {len(self._tested):,} "
            f"queries to score and {tuning:,} to tune the weight"
        )

    def measure(self, model: Model) -> list[Measure]:
        tokens, known = self._texts.known(model)
        count = len(self._documents)
        coverage = check_coverage(model, self._name, tokens.lengths[count:][self._tested])
        if self._task.features == "embed":
            vectors = self._texts.embedded(model, self._resources)
        else:
            corpus = np.arange(count)
            vectors = standardize(tfidf(tokens.counts(), corpus) @ model.vectors, corpus)

        def rankings(query: int, weights: Sequence[float]) -> Iterator[Ranking]:
            matches = _rescaled(self._bm25(query))
            cosines = _rescaled(vectors[:count] @ vectors[count + query])
            return (self._ranking((1 - w) * matches + w * cosines) for w in weights)

        weight = self._task.weight
        if weight is None:
            tried = [
                [self._scores(query, ranking)[0] for ranking in rankings(query, WEIGHTS.tolist())]
                for query in self._tuning
            ]
            weight = float(WEIGHTS[np.sum(tried, axis=0).argmax()])
        run = [ranking for query in self._tested for ranking in rankings(query, [weight])]
        self._write_once(run)
        details = {"known_tokens": known, "weight": weight}
        ours = self._measures(run, details=details, coverage=coverage)
        return ours + (self._baseline if self._task.baseline else [])

    @functools.cached_property
    def _bm25(self) -> Callable[[int], Floats]:
        terms, tokens = self._texts.terms("words")
        ids = np.where(np.isin(np.array(terms, object), STOPWORDS_EN), MISSING, range(len(terms)))
        rows = [row.tolist() for row in tokens.renumbered(ids, len(terms)).split()]
        count = len(self._documents)
        if not any(rows[:count]):
            raise JetoolsError(f"{self._name}: its documents have no words. Check the files.")
        index = bm25s.BM25(k1=K1, b=B, method="lucene")
        vocabulary = {term: number for number, term in enumerate(terms)}
        index.index((rows[:count], vocabulary), show_progress=False)
        queries = rows[count:]
        return lambda query: np.asarray(index.get_scores_from_ids(queries[query]))

    @functools.cached_property
    def _baseline(self) -> list[Measure]:
        run = [self._ranking(_rescaled(self._bm25(query))) for query in self._tested]
        return self._measures(run, labels={"baseline": "bm25"})

    def _ranking(self, scores: Floats) -> Ranking:
        matching = np.flatnonzero(scores > 0)
        best = matching[top_k(scores[matching], DEPTH)]
        return dict(zip(self._documents[best].tolist(), scores[best].tolist(), strict=True))

    def _scores(self, query: int, ranking: Ranking) -> list[float]:
        """A query that finds nothing scores 0, as under `trec_eval -c`."""
        topic = self._topics[query]
        found = self._judge.evaluate({topic: ranking}).get(topic, {}) if ranking else {}
        return [found.get(metric, 0.0) for metric in METRICS]

    def _measures(self, run: Sequence[Ranking], **facts: Any) -> list[Measure]:
        scores: Doubles = np.array(list(map(self._scores, self._tested, run)))
        return [Measure(self._name, m, scores[:, i], **facts) for i, m in enumerate(METRICS)]

    def _write_once(self, run: Sequence[Ranking]) -> None:
        """Under --against, the file keeps the first model's ranking."""
        if self._unwritten_run is None:
            return
        with open_output(self._unwritten_run, binary=False) as output:
            for query, ranking in zip(self._tested, run, strict=True):
                # trec_eval breaks ties by falling document name.
                ordered = sorted(zip(ranking.values(), ranking, strict=True), reverse=True)
                lines = (
                    f"{self._topics[query]} Q0 {document} {rank} {score:.9g} jetools\n"
                    for rank, (score, document) in enumerate(ordered, 1)
                )
                output.write("".join(lines).encode())
        self._unwritten_run = None


def _gains(collection: Collection) -> Judgements:
    """TREC's negative grades, for spam or no judgement, become 0.

    MAP and nDCG score them so anyway, and trec_eval crashes on a topic that has no other grade.
    """
    for topic, grades in collection.judgements.items():
        if (highest := max(grades.values())) > HIGHEST_GRADE:
            raise JetoolsError(
                f"{collection.name}: topic {topic} has a grade of {highest:,}, above the limit of "
                f"{HIGHEST_GRADE:,}. Check that the judgements are `topic 0 docno relevance`."
            )
    return {
        topic: {document: max(grade, 0) for document, grade in grades.items()}
        for topic, grades in collection.judgements.items()
    }


def _rescaled(scores: Floats) -> Floats:
    """From 0 to 1, so that one weight suits every query. A positive score stays positive."""
    shifted = scores - min(scores.min(), 0)
    return np.asarray(shifted / (shifted.max() or 1))
