"""The rows and columns of the papers' tables, and where our score for each cell is."""

import dataclasses
import fnmatch
from typing import Any

Score = dict[str, Any]

ROW_NAMES = {
    "skipgram": "skip-gram (gensim)",
    "cbow": "CBOW (gensim)",
    "stanford-glove": "GloVe (Stanford)",
    "glove": "GloVe (jetools)",
    "svd": "SVD of PPMI",
    "lda": "LDA (tomotopy)",
    "paragraph-vectors": "paragraph vectors (gensim)",
    "wemap": "WeMAP",
    "wemap1": "WeMAP1",
    "wemap2": "WeMAP2",
    "weighted-pmi": "weighted-pmi (default)",
    "ste-one": "skip-gram (jetools)",
    "ste-same-paper": "STE-Same, untied",
    "ste-diff-paper": "STE-Diff, untied",
    "ste-same": "STE-Same (default)",
    "ste-diff": "STE-Diff, tied",
    "tfidf": "TF-IDF bag of words",
    "bm25": "BM25 alone",
    "no-vectors": "no vectors",
}


@dataclasses.dataclass(frozen=True)
class Column:
    """A table column: its title and the score that it shows. `dataset` is a glob pattern."""

    title: str
    dataset: str
    metric: str
    section: str | None = None
    top: int | None = None

    def matches(self, score: Score) -> bool:
        found = (score["metric"], score.get("section"), score.get("top"))
        wanted = (self.metric, self.section, self.top)
        return found == wanted and fnmatch.fnmatch(score["dataset"].lower(), self.dataset.lower())


@dataclasses.dataclass(frozen=True)
class Layout:
    """One table. `task` selects its score files and its rows of published.tsv.

    With no `columns` there is one for each of `metrics` on each data set that was scored.
    """

    task: str
    title: str
    columns: tuple[Column, ...] = ()
    metrics: tuple[str, ...] = ()
    percent: bool = True


_SIMILARITY = {
    "MC": "EN-MC-*",
    "MEN": "EN-MEN-*",
    "MT287": "EN-MTurk-287*",
    "MT771": "EN-MTurk-771*",
    "RG": "EN-RG-*",
    "RW": "EN-RW-*",
    "SimLex": "EN-SIMLEX-*",
    "Verb": "EN-VERB-*",
    "WS": "EN-WS-353-ALL*",
    "WS-rel": "EN-WS-353-REL*",
    "WS-sim": "EN-WS-353-SIM*",
    "YP": "EN-YP-*",
    "SimVerb": "EN-SimVerb-*",
    "mean": "mean",
}
_BATS = {
    "DI": "1_Inflectional_morphology",
    "DM": "2_Derivational_morphology",
    "ES": "3_Encyclopedic_semantics",
    "LS": "4_Lexicographic_semantics",
}
_TEXTS = {
    "20NG": "20news*",
    "R52": "r52*",
    "R8": "r8*",
    "WebKB": "webkb*",
    "MR": "rt-polarity*",
    "SUBJ": "rotten*",
}
_CLASSES = tuple(Column(m, "20news*", m) for m in ("accuracy", "precision", "recall", "f1"))
_PMI = tuple(Column(f"PMI, T={top}", "*", "pmi", top=top) for top in (5, 10, 15, 20))

LAYOUTS = (
    Layout(
        "analogy",
        "WeMAP, Table 1: analogies (accuracy)",
        (
            Column("Google semantic", "questions-words*", "accuracy", "semantic"),
            Column("syntactic", "questions-words*", "accuracy", "syntactic"),
            Column("all", "questions-words*", "accuracy"),
            Column("MSR", "msr*", "accuracy"),
            *(Column(f"BATS {name}", "BATS*", "accuracy", part) for name, part in _BATS.items()),
        ),
    ),
    Layout(
        "similarity",
        "WeMAP, Table 2: word similarity (Spearman)",
        tuple(Column(name, pattern, "spearman") for name, pattern in _SIMILARITY.items()),
    ),
    Layout(
        "outlier",
        "WeMAP, Table 3: outlier detection",
        (
            Column("8-8-8 accuracy", "8-8-8*", "accuracy"),
            Column("8-8-8 OPP", "8-8-8*", "opp"),
            Column("WikiSem500 accuracy", "wiki-sem*", "accuracy"),
            Column("WikiSem500 OPP", "wiki-sem*", "opp"),
        ),
    ),
    Layout(
        "classify",
        "WeMAP, Table 4: text classification (macro F1)",
        tuple(Column(name, pattern, "f1") for name, pattern in _TEXTS.items()),
    ),
    Layout("ner", "WeMAP, Table 5: named entities", metrics=("precision", "recall", "f1")),
    Layout("retrieval", "WeMAP, Figure 2: retrieval", metrics=("map", "ndcg")),
    Layout(
        "scws",
        "STE, Table 2: similarity in context on SCWS (Spearman)",
        (
            Column("AvgSimC", "*", "avgsimc"),
            Column("MaxSimC", "*", "maxsimc"),
            Column("with the context's vector", "*", "contextual"),
        ),
    ),
    Layout(
        "coherence-bigrams",
        "STE, Table 4: coherence of the words of the top bigrams",
        _PMI,
        percent=False,
    ),
    Layout(
        "coherence",
        "STE, Table 4 again: coherence of the most relevant words",
        (*_PMI, Column("NPMI, T=10", "*", "npmi", top=10)),
        percent=False,
    ),
    Layout("news", "STE, Table 6: classification of 20 Newsgroups", _CLASSES),
    Layout("news-per-topic", "STE, Table 6 again: per-topic sums side by side", _CLASSES),
)
