"""Measures updates, for docs/results.md."""

import collections
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

import jetools
from benchmarks.peers import save_vectors
from experiments.study import Study, seconds, seeds_option, show_means, study_group
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.arrays import unit_rows
from jetools.vectors.top_k import top_k

MIN_COUNT = 10

main = study_group(__doc__)
trainer_argument = click.argument("trainer", type=click.Choice(["wemap", "ste"]))


def train(
    study: Study,
    trainer: str,
    name: str,
    texts: list[str],
    seed: int = 1,
    start: Path | None = None,
) -> Path:
    settings = (jetools.SteSettings if trainer == "ste" else jetools.WemapSettings)(seed=seed)
    counting = jetools.VocabSettings(tokenizer="words", min_count=MIN_COUNT, extend=start)
    corpus = study.corpus(name, texts)
    return study.train(f"{trainer}-{name}-{seed}", corpus, settings, counting, init_from=start)


def compare(study: Study, model: Path, base: Path, against: Path) -> dict[str, float]:
    """Its scores and those of `against`, on the items that both cover; its cosine with `base`."""
    found = {"CPU s": seconds(model), "their CPU s": seconds(against)}
    for task, data, place in (
        (jetools.SimilarityTask(split="report"), "similarity", -1),
        (jetools.AnalogyTask(split="report", restrict=30_000), "analogy/questions-words.txt", 0),
    ):
        row = study.scores(task, model, data, against=against)[place]
        found |= {task.name: row["value"], f"their {task.name}": row["against"]}
    old, new = jetools.load(base), jetools.load(model)
    commonest = [old.words[word] for word in old.vocabulary.by_frequency[:10_000].tolist()]
    before, after = (unit_rows(one.vectors_for(commonest).vectors) for one in (old, new))
    return found | {"cosine": float((before * after).sum(axis=1).mean())}


@main.command()
@trainer_argument
@seeds_option
@click.pass_obj
def once(study: Study, trainer: str, seeds: Sequence[int]) -> None:
    """Part 06 onto part 00, against training on both."""
    old, new = study.part(0), study.part(6)

    def run(seed: int) -> dict[str, float]:
        base = train(study, trainer, "10m", old, seed)
        update = train(study, trainer, "10m+5m", new, seed, base)
        return compare(study, update, base, train(study, trainer, "15m", old + new, seed))

    show_means(f"{trainer}: an update, against one training", map(run, seeds))


@main.command()
@trainer_argument
@click.pass_obj
def chain(study: Study, trainer: str) -> None:
    """Six halves of parts onto part 00, against training on everything."""
    texts = study.part(0)
    model = base = train(study, trainer, "10m", texts)
    for number in 1, 3, 4:
        part = study.part(number)
        for name, half in ("a", part[: len(part) // 2]), ("b", part[len(part) // 2 :]):
            model = train(study, trainer, f"chain-{number}{name}", half, start=model)
        texts += part
    whole = train(study, trainer, "40m", texts)
    show_means(
        f"{trainer}: six updates, against one training", [compare(study, model, base, whole)]
    )


@main.command()
@click.pass_obj
def gensim(study: Study) -> None:
    """gensim's skip-gram, updated as in `once`, against the updates that `once` has made."""
    from gensim.models import Word2Vec

    base, update = study.folder / "gensim-10m.vec", study.folder / "gensim-10m+5m.vec"
    if not update.exists():
        model = Word2Vec(sg=1, window=10, min_count=MIN_COUNT, sample=1e-4, workers=1, seed=0)
        for path, number in (base, 0), (update, 6):
            began, texts = time.process_time(), map(Tokenizer("words").tokens, study.part(number))
            # gensim drops what follows the 10,000th token of a text.
            pieces = [text[n : n + 10_000] for text in texts for n in range(0, len(text), 10_000)]
            model.build_vocab(pieces, update=path == update)
            model.train(pieces, total_examples=len(pieces), epochs=5)
            path.with_suffix(".cpu").write_text(f"{time.process_time() - began:.1f}")
            save_vectors(str(path), model.wv.index_to_key, model.wv.vectors)
    for against in sorted(study.folder.glob("*-10m+5m-1.bin")):
        show_means(f"gensim, against {against.name}", [compare(study, update, base, against)])


@main.command()
@trainer_argument
@click.pass_obj
def news(study: Study, trainer: str) -> None:
    """20 Newsgroups' training posts onto part 00. The test posts are the queries."""
    (posts, groups), (queries, wanted) = study.posts("train"), study.posts("test")
    base = train(study, trainer, "10m", study.part(0))
    update = train(study, trainer, "10m+news", posts, start=base)
    show_means(f"{trainer}: an update, against its start", [compare(study, update, base, base)])
    models = {"old": jetools.load(base), "new": jetools.load(update)}
    _show_new_words(models["old"], models["new"], queries, wanted)

    halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in study.part(6)]
    firsts, lasts = [first for first, _ in halves], [second for _, second in halves]
    articles = np.arange(len(halves))
    for name, stored, asked, labels, answers, top in (
        ("ten nearest posts of the query's group", posts, queries, groups, wanted, 10),
        ("an article's other half", firsts, lasts, articles, articles, 1),
    ):
        rows, probes = (
            {age: unit_rows(model.embed(texts)) for age, model in models.items()}
            for texts in (stored, asked)
        )
        for kept, query in ("old", "old"), ("old", "new"), ("new", "new"):
            share = (labels[top_k(probes[query] @ rows[kept].T, top)] == answers[:, None]).mean()
            click.echo(f"{name}, {kept} documents and {query} queries: {share:.3f}")


def _show_new_words(old: jetools.Model, new: jetools.Model, texts: list[str], groups: Any) -> None:
    """How often a new word's nearest old word is used most in the same group of unseen posts."""
    uses: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for text, group in zip(texts, groups.tolist(), strict=True):
        for word in set(new.vocabulary.tokenization.tokens(text)):
            uses[word][group] += 1
    homes = {word: seen.most_common(1)[0][0] for word, seen in uses.items() if seen.total() >= 5}
    known = [word for word in homes if word in old]
    added = [word for word in homes if word in new and word not in old]
    for name, model in ("guessed by the old model", old), ("learnt by the update", new):
        rows, others = (unit_rows(model.vectors_for(w, guess=True).vectors) for w in (added, known))
        nearest = (rows @ others.T).argmax(axis=1).tolist()
        share = np.mean([homes[a] == homes[known[n]] for a, n in zip(added, nearest, strict=True)])
        click.echo(f"{len(added)} of {len(new) - len(old)} new words, {name}: {share:.3f}")


if __name__ == "__main__":
    main()
