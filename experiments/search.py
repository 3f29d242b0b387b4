"""How well `jetools search` ranks, from a collection's own text, beside BM25 and n-grams.

The ranking was tuned on Cranfield, CACM, every third query of Vaswani, Amazon-Google and Abt-Buy.
So `questions` also scores Vaswani's other queries apart.
"""

import collections
import dataclasses
import re
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import pytrec_eval
import Stemmer
from sklearn.feature_extraction.text import TfidfVectorizer

import jetools
from experiments.study import Rows, Study
from jetools.evaluation.datasets.trec import Collection, read_collections

TOP = 10


def read_lisa(folder: Path) -> Collection:
    """LISA has its own layout. Of a document that is there twice, the last copy counts."""
    texts, asked, judged = (
        (folder / name).read_text("latin-1") for name in ("LISA", "LISA.QUE", "LISA.REL")
    )
    documents = dict(re.findall(r"^Document +(\d+)\s(.*?)^\*{9}", texts, re.M | re.S))
    lists = re.findall(r"Query (\d+)\s+\d+ Relevant Refs:([\d\s]+)", judged)
    judgements = {topic: dict.fromkeys(numbers.split(), 1) for topic, numbers in lists}
    return Collection("lisa", documents, dict(re.findall(r"(\d+)\s([^#]*)#", asked)), judgements)


def read_titles(folder: Path) -> Collection:
    """From labelled pairs of records: each left title asks for its matches among the right ones."""
    numbers: dict[str, str] = {}
    matches: dict[str, dict[str, int]] = collections.defaultdict(dict)
    for file in sorted(folder.glob("*.txt")):
        for *records, label in (line.split("\t") for line in file.read_text("utf-8").splitlines()):
            left, right = (re.split(r"\s*COL \w+ VAL\s*", record)[1] for record in records)
            number = numbers.setdefault(right, str(len(numbers)))
            if label == "1":
                matches[left][number] = 1
    documents = {number: title for title, number in numbers.items()}
    topics = {str(n): title for n, title in enumerate(matches)}
    return Collection(folder.name, documents, topics, {n: matches[t] for n, t in topics.items()})


def with_typos(collection: Collection) -> Collection:
    """Half of the queries' words of four letters or more lose a letter, or get a wrong one."""
    random = np.random.default_rng(0)

    def typo(found: re.Match[str]) -> str:
        word, place = found[0], int(random.integers(1, len(found[0])))
        wrong = word[:place] + str(random.choice(["", "e", "x"])) + word[place + 1 :]
        return wrong if random.random() < 0.5 else word

    queries = {n: re.sub(r"\S{4,}", typo, text) for n, text in collection.queries.items()}
    return Collection(collection.name, collection.documents, queries, collection.judgements)


def ndcg(collection: Collection, rankings: Any) -> float:
    """nDCG@10, from the rows of each query's best documents."""
    names, topics = list(collection.documents), collection.queries
    run = {
        topic: {names[row]: -float(rank) for rank, row in enumerate(rows)}
        for topic, rows in zip(topics, rankings, strict=True)
    }
    grades = {t: {d: max(g, 0) for d, g in js.items()} for t, js in collection.judgements.items()}
    scores = pytrec_eval.RelevanceEvaluator(grades, {"ndcg_cut_10"}).evaluate(run)
    return float(sum(score["ndcg_cut_10"] for score in scores.values())) / len(grades)


def stemmed_bm25(collection: Collection) -> float:
    """With Snowball stems and a stop list, at the better of Lucene's and bm25s's constants."""
    documents, queries = (
        bm25s.tokenize(
            list(texts.values()),
            stopwords="en",
            stemmer=Stemmer.Stemmer("english"),
            return_ids=False,
            show_progress=False,
        )
        for texts in (collection.documents, collection.queries)
    )
    scores = []
    for k1 in (1.2, 1.5):
        (index := bm25s.BM25(k1=k1)).index(documents, show_progress=False)
        scores.append(ndcg(collection, index.retrieve(queries, k=TOP, show_progress=False)[0]))
    return max(scores)


def ngram_tfidf(collection: Collection) -> float:
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    rows = vectorizer.fit_transform(collection.documents.values())
    cosines = (vectorizer.transform(collection.queries.values()) @ rows.T).toarray()
    return ndcg(collection, np.argsort(-cosines, axis=1, kind="stable")[:, :TOP])


def ours(study: Study, variants: dict[str, Collection], seed: int) -> dict[str, float]:
    """nDCG@10 for each of the `variants` of one collection's queries."""
    first = next(iter(variants.values()))
    corpus = study.corpus(first.name, first.documents.values())
    path = study.command(f"{first.name}-{seed}.index", "index", corpus, "--seed", seed)
    index, scores = jetools.load(path), study.cost(path)
    assert isinstance(index, jetools.Index)
    for name, collection in variants.items():
        found = (index.search(query, TOP) for query in collection.queries.values())
        scores[name] = ndcg(collection, ([match.row for match in each] for each in found))
    return scores


def questions(study: Study) -> Rows:
    """Abstracts for written questions."""
    for name in "cranfield", "vaswani", "lisa":
        folder = study.data / "eval/retrieval" / name
        if name == "lisa":
            collection = read_lisa(folder)
        else:
            [collection] = read_collections([folder], jetools.TextOptions(), "position")
        variants = {"all": collection}
        if name == "vaswani":
            kept = {t: collection.judgements[t] for n, t in enumerate(collection.queries) if n % 3}
            variants["held out"] = dataclasses.replace(collection, judgements=kept)
        yield name, [ours(study, variants, seed) for seed in study.seeds]
        yield f"{name}, BM25", [{kind: stemmed_bm25(each) for kind, each in variants.items()}]


def titles(study: Study) -> Rows:
    """The same product or paper in another catalogue, by its title alone."""
    for name in "Walmart-Amazon", "DBLP-ACM":
        clean = read_titles(study.data / "eval/titles" / name)
        variants = {"clean": clean, "typos": with_typos(clean)}
        yield name, [ours(study, variants, seed) for seed in study.seeds]
        yield f"{name}, n-grams", [{kind: ngram_tfidf(each) for kind, each in variants.items()}]
