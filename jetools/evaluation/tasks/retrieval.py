"""Document retrieval: how good is the ranking of `jetools search` with a model, beside BM25?"""

import functools
from collections.abc import Sequence
from typing import Any

import bm25s
import numpy as np
import pytrec_eval
from bm25s.stopwords import STOPWORDS_EN

from jetools.corpus.reading.sources import corpus_files
from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.splits import check_distinct
from jetools.evaluation.datasets.trec import Collection, Judgements, read_collections
from jetools.evaluation.probes.features import Documents, check_coverage
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import RetrievalTask
from jetools.models import Model
from jetools.runtime.arrays import AnyArray, Counts, Doubles
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import check_writable, open_output
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map
from jetools.text_search.index import Index
from jetools.text_search.indexing import build_index, count_words
from jetools.text_search.ranking import Query
from jetools.text_search.settings import EmbedSettings
from jetools.text_search.signals import K1, B
from jetools.text_search.spilt import SpiltCorpus
from jetools.text_search.streaming import text_batches
from jetools.vectors.table import MISSING
from jetools.vectors.top_k import top_k

# A query's documents with their scores, as trec_eval takes them.
Ranking = dict[str, float]

# Each metric, and its name in trec_eval.
METRICS = {"map": "map", "ndcg": "ndcg", "ndcg@10": "ndcg_cut_10"}
# Documents ranked for each query, as in TREC's runs.
DEPTH = 1000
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
        self._resources, self._collection = resources, collection
        self._name, self._task, self._unwritten_run = collection.name, task, task.run
        self._documents = np.array(list(collection.documents), object)
        self._topics = [topic for topic in collection.queries if topic in collection.judgements]
        self._queries = [collection.queries[topic] for topic in self._topics]
        self._texts = Documents([*collection.documents.values(), *self._queries])
        self._judge = pytrec_eval.RelevanceEvaluator(_gains(collection), set(METRICS.values()))
        if unjudged := len(collection.queries) - len(self._queries):
            warn(f"{self._name}: left out {counted(unjudged, 'topic')} with no judgements.")
        documents = counted(len(self._documents), "document")
        note(f"{self._name}: {documents}, and {counted(len(self._topics), 'topic')} to score")

    def measure(self, model: Model) -> list[Measure]:
        tokens, known = self._texts.known(model)
        coverage = check_coverage(model, self._name, tokens.lengths[len(self._documents) :])
        index, weight = self._index(model), self._task.weight

        def ranking(query: Query) -> Ranking:
            return self._named(*index.rank(query, DEPTH, weight))

        run = list(parallel_map(ranking, index.queries(self._queries), self._resources.threads))
        self._write_once(run)
        details = {"known_tokens": known, "weight": weight}
        ours = self._measures(run, details=details, coverage=coverage)
        return ours + (self._baseline if self._task.baseline else [])

    def _index(self, model: Model) -> Index:
        with SpiltCorpus(self._name, self._resources) as corpus:
            corpus.read(text_batches(self._collection.documents))
            words = count_words(corpus, model.vocabulary.tokenization)
            settings, seed = EmbedSettings(), self._task.seed
            parts = build_index(corpus, words, model.table, model.vocabulary, settings, seed)
            return parts.opened(self._name, self._resources)

    @functools.cached_property
    def _baseline(self) -> list[Measure]:
        """Plain BM25, on words less English stop words."""
        terms, tokens = self._texts.terms("words")
        ids = np.where(np.isin(np.array(terms, object), STOPWORDS_EN), MISSING, range(len(terms)))
        rows = [row.tolist() for row in tokens.renumbered(ids, len(terms)).split()]
        count = len(self._documents)
        if not any(rows[:count]):
            raise JetoolsError(f"{self._name}: its documents have no words. Check the files.")
        index, run = bm25s.BM25(k1=K1, b=B, method="lucene"), []
        vocabulary = {term: number for number, term in enumerate(terms)}
        index.index((rows[:count], vocabulary), show_progress=False)
        for scores in map(index.get_scores_from_ids, rows[count:]):
            matching = np.flatnonzero(scores > 0)
            best = matching[top_k(scores[matching], DEPTH)]
            run.append(self._named(best, scores[best]))
        return self._measures(run, labels={"baseline": "bm25"})

    def _named(self, rows: Counts, scores: AnyArray) -> Ranking:
        return dict(zip(self._documents[rows].tolist(), scores.tolist(), strict=True))

    def _scores(self, topic: str, ranking: Ranking) -> list[float]:
        """A query that finds nothing scores 0, as under `trec_eval -c`."""
        found = self._judge.evaluate({topic: ranking}).get(topic, {}) if ranking else {}
        return [found.get(metric, 0.0) for metric in METRICS.values()]

    def _measures(self, run: Sequence[Ranking], **facts: Any) -> list[Measure]:
        scores: Doubles = np.array(list(map(self._scores, self._topics, run)))
        return [Measure(self._name, m, scores[:, i], **facts) for i, m in enumerate(METRICS)]

    def _write_once(self, run: Sequence[Ranking]) -> None:
        """Under --against, the file keeps the first model's ranking."""
        if self._unwritten_run is None:
            return
        with open_output(self._unwritten_run, binary=False) as output:
            for topic, ranking in zip(self._topics, run, strict=True):
                # trec_eval breaks ties by falling document name.
                ordered = sorted(zip(ranking.values(), ranking, strict=True), reverse=True)
                lines = (
                    f"{topic} Q0 {document} {rank} {score:.9g} jetools\n"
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
