"""The papers' baselines that need more than one library call."""

import json
from typing import Any

import click
import numpy as np
import scipy.sparse
from sklearn.utils.extmath import randomized_svd

from benchmarks.peers import save_topics, save_vectors, train_lda
from jetools.cooccur.stream import open_records
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.evaluation.datasets.labelled_texts import read_labelled_sets
from jetools.evaluation.probes.features import Matrix, standardize
from jetools.evaluation.scoring.scores import score_measures
from jetools.evaluation.settings import ClassifyTask
from jetools.evaluation.tasks.classify import Classification
from jetools.runtime.resources import Resources

# Levy, Goldberg and Dagan's (2015) smoothing of the context counts.
CONTEXT_POWER = 0.75
NEWS_TOPICS = 20
PARAGRAPH_EPOCHS = 10


@click.group()
def main() -> None:
    pass


def positive_pmi(counts: Matrix) -> Matrix:
    """Replace the counts of a SciPy COO matrix with their positive PMI, in place."""
    words, contexts = (np.asarray(counts.sum(axis=axis)).ravel() for axis in (1, 0))
    smoothed = contexts**CONTEXT_POWER
    expected = words[counts.row] * (smoothed / smoothed.sum())[counts.col]
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    counts.eliminate_zeros()
    return counts


@main.command()
@click.argument("records")
@click.argument("output")
@click.option("--dim", default=100)
def svd(records: str, output: str, dim: int) -> None:
    """The truncated SVD of positive PMI, weighted by the roots of the singular values."""
    with open_records(records) as reader:
        words, pairs = reader.header.vocabulary.words, np.concatenate(list(reader.chunks()))
    places = (pairs["word"], pairs["context"])
    counts = scipy.sparse.coo_matrix((pairs["value"].copy(), places), shape=(len(words),) * 2)
    left, values, _ = randomized_svd(positive_pmi(counts).tocsr(), dim, random_state=0)
    save_vectors(output, words, left * np.sqrt(values))


class Newsgroups:
    """20 Newsgroups, limited to the STE models' vocabulary and scored as `eval classify` does."""

    def __init__(self, data: str, vocab: str, threads: int) -> None:
        (parts,) = read_labelled_sets([data], TextOptions())
        self._task, known = ClassifyTask(), load_vocabulary(vocab).ids
        self._problem = Classification(parts, self._task, Resources(threads))
        terms, tokens = self._problem.documents.terms("words")
        posts = [[terms[t] for t in post.tolist() if terms[t] in known] for post in tokens.split()]
        self.training, self.test = posts[: len(parts.train)], posts[len(parts.train) :]

    def print_scores(self, vectors: Any) -> None:
        """`vectors` has the training posts' rows, and then the test posts'."""
        rows = np.array(vectors, np.float32)
        guesses, _ = self._problem.svm_guesses(lambda train: standardize(rows, train))
        for score in score_measures(self._task, self._problem.measures(guesses)):
            click.echo(json.dumps(score.as_dict()))


@main.command()
@click.argument("data")
@click.argument("vocab")
@click.option("--dim", default=100)
@click.option("--threads", default=1)
def paragraph_vectors(data: str, vocab: str, dim: int, threads: int) -> None:
    """Classify with gensim's PV-DBOW. Test posts are inferred with the model fixed."""
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    news = Newsgroups(data, vocab, threads)
    posts = [TaggedDocument(post, [number]) for number, post in enumerate(news.training)]
    model = Doc2Vec(
        posts, vector_size=dim, dm=0, min_count=1, epochs=PARAGRAPH_EPOCHS, workers=threads
    )
    news.print_scores([*model.dv.vectors, *map(model.infer_vector, news.test)])


@main.command()
@click.argument("data")
@click.argument("vocab")
@click.argument("topics_file")
@click.option("--sweeps", default=100)
@click.option("--threads", default=1)
def lda(data: str, vocab: str, topics_file: str, sweeps: int, threads: int) -> None:
    """Classify with tomotopy's topic mixtures, and write the topics' words."""
    news = Newsgroups(data, vocab, threads)
    # tomotopy does not accept an empty document.
    training, test = ([post or ["the"] for post in posts] for posts in (news.training, news.test))
    model = train_lda(training, NEWS_TOPICS, sweeps, 0, threads)
    save_topics(topics_file, model)
    inferred, _ = model.infer(list(map(model.make_doc, test)), iterations=50, workers=threads)
    news.print_scores([*(document.get_topic_dist() for document in model.docs), *inferred])


if __name__ == "__main__":
    main()
