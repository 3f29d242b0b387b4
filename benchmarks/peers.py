"""The peers that are Python libraries, as commands: each is then timed as a whole process."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

TOP_WORDS = 20
# LDA has converged once so many sweeps gain less than this in log-likelihood per word.
SWEEPS_PER_CHECK, CONVERGED_GAIN = 50, 0.01


@click.group()
def main() -> None:
    pass


def trainer(function: Callable[..., None]) -> click.Command:
    options: list[Callable[[Any], Any]] = [
        click.option("--threads", default=1),
        click.option("--min-count", default=10),
        click.option("--epochs", default=5),
        click.argument("output"),
        click.argument("text"),
    ]
    for option in options:
        function = option(function)
    return main.command()(function)


@trainer
@click.option("--dim", default=100)
@click.option("--negative", default=5)
@click.option("--sample", default=1e-4)
@click.option("--seed", default=1)
@click.option("--cbow", is_flag=True)
def word2vec(text: str, output: str, threads: int, cbow: bool, dim: int, **settings: Any) -> None:
    """gensim's skip-gram, or CBOW, on its fastest input path."""
    from gensim.models import Word2Vec

    model = Word2Vec(
        corpus_file=text,
        vector_size=dim,
        sg=not cbow,
        window=10,
        workers=threads,
        **settings,
    )
    model.wv.save_word2vec_format(output, binary=True)


@trainer
@click.option("--topics", default=10)
@click.option("--seed", default=0)
@click.option("--vectors", is_flag=True, help="Write each word's p(w|z), not the topics' words.")
@click.option("--mixtures", is_flag=True, help="Write each line's topics, as `infer --json` does.")
def lda(
    text: str, output: str, topics: int, vectors: bool, mixtures: bool, **settings: int
) -> None:
    """tomotopy's LDA. An epoch is one sweep of its Gibbs sampler, and 0 trains to convergence."""
    with open(text, encoding="utf-8") as lines:
        model = train_lda(map(str.split, lines), topics, **settings)
    if mixtures:
        rows = (json.dumps({"topics": d.get_topic_dist().tolist()}) + "\n" for d in model.docs)
        Path(output).write_text("".join(rows), encoding="utf-8")
    elif vectors:
        save_vectors(output, list(model.used_vocabs), _word_chances(model).T)
    else:
        save_topics(output, model)


@main.command()
@click.argument("vectors")
@click.argument("questions")
def analogy(vectors: str, questions: str) -> None:
    """gensim's evaluate_word_analogies, printed as `jetools eval --json` would."""
    from gensim.models import KeyedVectors

    keyed = KeyedVectors.load_word2vec_format(vectors, binary=True)
    click.echo(json.dumps({"value": keyed.evaluate_word_analogies(questions)[0]}))


def train_lda(
    documents: Any, topics: int, epochs: int, min_count: int, threads: int, seed: int = 0
) -> Any:
    import tomotopy

    model = tomotopy.LDAModel(k=topics, min_cf=min_count, seed=seed)
    for words in documents:
        model.add_doc(words, ignore_empty_words=True)
    model.train(epochs or SWEEPS_PER_CHECK, workers=threads)
    before = -math.inf
    while not epochs and model.ll_per_word - before > CONVERGED_GAIN:
        before = model.ll_per_word
        model.train(SWEEPS_PER_CHECK, workers=threads)
    return model


def _word_chances(model: Any) -> Any:
    import numpy as np

    return np.array([model.get_topic_word_dist(topic) for topic in range(model.k)])


def save_topics(output: str, model: Any) -> None:
    """Write each LDA topic's top words, ranked by relevance as in `jetools topics`."""
    import numpy as np

    from jetools.corpus.vocabulary.function_words import function_words
    from jetools.ste.core.ranking import RELEVANCE, frequency_discounts

    words, counts, chances = list(model.used_vocabs), model.used_vocab_freq, _word_chances(model)
    listed = function_words(words, counts)
    discounts = frequency_discounts(counts, model.used_vocab_df * [w not in listed for w in words])
    scores = RELEVANCE * np.log(chances * discounts) + (1 - RELEVANCE) * np.log(chances / counts)
    ranks = (-scores).argsort(axis=1)
    rows = (" ".join(words[word] for word in row[:TOP_WORDS]) + "\n" for row in ranks)
    Path(output).write_text("".join(rows), encoding="utf-8")


def save_vectors(output: str, words: list[str], rows: Any) -> None:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(rows.shape[1])
    keyed.add_vectors(words, rows)
    keyed.save_word2vec_format(output, binary=True)


if __name__ == "__main__":
    main()
