"""Measures updates for docs/updating.md. Models in FOLDER are reused if they exist."""

import collections
import lzma
import tarfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

import jetools
from benchmarks.peers import save_vectors
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.arrays import unit_rows
from jetools.vectors.top_k import top_k

MIN_COUNT = 10
ONE_THREAD = jetools.Resources(1, 4 << 30)


class Study:
    def __init__(self, data: Path, folder: Path, trainer: str) -> None:
        self.data, self.folder, self.trainer = data, folder, trainer
        folder.mkdir(parents=True, exist_ok=True)

    def part(self, number: int) -> list[str]:
        with lzma.open(self.data / f"corpora/wiki/part-{number:02}.txt.xz", "rt") as lines:
            return list(lines)

    def posts(self, split: str) -> tuple[list[str], Any]:
        """The texts of 20 Newsgroups' training or test part, and their groups."""
        texts, groups = [], []
        with tarfile.open(next(self.data.glob("corpora/20news-bydate.tar*"))) as archive:
            for member in archive:
                if f"-{split}/" in member.name and (file := archive.extractfile(member)):
                    texts.append(file.read().decode("latin-1"))
                    groups.append(member.name.split("/")[-2])
        return texts, np.array(groups)

    def train(self, name: str, texts: list[str], seed: int = 0, start: Path | None = None) -> Path:
        """Also notes the CPU seconds of all stages."""
        model, vocab, records = (self.folder / f"{name}.{end}" for end in ("bin", "vocab", "rec"))
        if not model.exists():
            corpus = self.folder / f"{name}.txt"
            corpus.write_text("".join(" ".join(text.split()) + "\n" for text in texts), "utf-8")
            began = time.process_time()
            counting = jetools.VocabSettings(tokenizer="words", min_count=MIN_COUNT, extend=start)
            jetools.vocab(corpus, vocab, settings=counting, resources=ONE_THREAD)
            run: dict[str, Any] = {"resources": ONE_THREAD, "init_from": start}
            if self.trainer == "ste":
                settings = jetools.SteSettings(seed=seed)
                jetools.train_ste(corpus, model, vocab=vocab, settings=settings, **run)
            else:
                jetools.count_cooccurrences(corpus, records, vocab=vocab, resources=ONE_THREAD)
                jetools.train_wemap(
                    records, model, settings=jetools.WemapSettings(seed=seed), **run
                )
            model.with_suffix(".cpu").write_text(f"{time.process_time() - began:.1f}")
            records.unlink(missing_ok=True)
            corpus.unlink()
        return model

    def show(self, model: Path, base: Path, against: Path) -> None:
        """Its scores and those of `against`, on the items that both cover."""
        cells = [model.name, f"{model.with_suffix('.cpu').read_text()} s"]
        for task, data in (
            (jetools.SimilarityTask(split="report"), "similarity"),
            (jetools.AnalogyTask(split="report", restrict=30_000), "analogy/questions-words.txt"),
        ):
            scores = jetools.evaluate(
                task,
                model,
                self.data / "eval" / data,
                against=against,
                bootstrap=jetools.Bootstrap(resamples=0),
                resources=ONE_THREAD,
            )
            row = (scores[-1] if data == "similarity" else scores[0]).as_dict()
            cells.append(f"{task.name} {row['value']:.4f} ({against.name} {row['against']:.4f})")
        old, new = jetools.load(base), jetools.load(model)
        commonest = [old.words[word] for word in old.vocabulary.by_frequency[:10_000].tolist()]
        before, after = (unit_rows(one.vectors_for(commonest).vectors) for one in (old, new))
        click.echo(", ".join([*cells, f"cosine {(before * after).sum(axis=1).mean():.3f}"]))


@click.group()
@click.argument("data_dir", type=click.Path(exists=True, path_type=Path))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--trainer", type=click.Choice(["wemap", "ste"]), default="wemap")
@click.pass_context
def main(context: click.Context, data_dir: Path, folder: Path, trainer: str) -> None:
    context.obj = Study(data_dir, folder / trainer, trainer)


@main.command()
@click.argument("seeds", nargs=-1, type=int)
@click.pass_obj
def once(study: Study, seeds: Sequence[int]) -> None:
    """Part 06 onto part 00, against training on both."""
    old, new = study.part(0), study.part(6)
    for seed in seeds:
        base = study.train(f"10m-{seed}", old, seed)
        update = study.train(f"10m+5m-{seed}", new, seed, base)
        whole = study.train(f"15m-{seed}", old + new, seed)
        for model, against in (update, whole), (update, base), (whole, base):
            study.show(model, base, against)


@main.command()
@click.pass_obj
def chain(study: Study) -> None:
    """Six halves of parts onto part 00, against training on everything."""
    texts = study.part(0)
    model = base = study.train("10m-0", texts)
    for number in 1, 3, 4:
        part = study.part(number)
        for name, half in ("a", part[: len(part) // 2]), ("b", part[len(part) // 2 :]):
            model = study.train(f"chain-{number}{name}", half, start=model)
        texts += part
    whole = study.train("40m", texts)
    for one, against in (model, whole), (model, base), (whole, base):
        study.show(one, base, against)


@main.command()
@click.pass_obj
def gensim(study: Study) -> None:
    """gensim's skip-gram, updated as `once` does. Run that with seed 0 first, or afterwards."""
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
    for against in base, *study.folder.glob("10m+5m-0.bin"):
        study.show(update, base, against)


@main.command()
@click.pass_obj
def news(study: Study) -> None:
    """20 Newsgroups' training posts onto part 00. The test posts are the queries."""
    (posts, groups), (queries, wanted) = study.posts("train"), study.posts("test")
    base = study.train("10m-0", study.part(0))
    update = study.train("10m+news", posts, start=base)
    study.show(update, base, base)
    models = {"old": jetools.load(base), "new": jetools.load(update)}
    _show_new_words(models["old"], models["new"], queries, wanted)

    halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in study.part(6)]
    firsts, seconds = [first for first, _ in halves], [second for _, second in halves]
    articles = np.arange(len(halves))
    for name, stored, asked, labels, answers, top in (
        ("ten nearest posts of the query's group", posts, queries, groups, wanted, 10),
        ("an article's other half", firsts, seconds, articles, articles, 1),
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
        for word in set(new.vocabulary.tokenizer.tokens(text)):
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
