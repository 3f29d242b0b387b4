"""Measures STE's quality on several MPI ranks, for docs/performance.md."""

import copy
import dataclasses
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import click

import jetools
from experiments.study import Study, seeds_option, show_means, study_group
from jetools.ste.training.distributed.balance import balance_sides

main = study_group(__doc__)


@main.command()
@click.option("--ranks", "counts", type=int, multiple=True, default=(1, 2, 4, 8))
@seeds_option
@click.pass_obj
def quality(study: Study, counts: Sequence[int], seeds: Sequence[int]) -> None:
    """Similarity by the number of ranks. A single rank's model gets the final rebalancing too."""
    corpus, vocab = study.parts(0)[0], study.folder / "ranks.vocab"
    jetools.vocab(corpus, vocab, settings=jetools.VocabSettings(tokenizer="words", min_count=10))

    def similarity(model: jetools.Model) -> float:
        return float(study.scores(jetools.SimilarityTask(), model, "similarity")[-1]["value"])

    def run(ranks: int, seed: int) -> dict[str, float]:
        path = study.folder / f"ranks-{ranks}-{seed}.bin"
        if not path.exists():
            command = [Path(sys.executable).with_name("mpiexec"), "-n", ranks, sys.executable]
            command += ["-m", "jetools", "train-ste", corpus, "--vocab", vocab, "--topics", 10]
            command += ["--no-subwords", "--no-senses", "--seed", seed, "--threads", 1, "--mpi"]
            subprocess.run([*map(str, command), "-o", path], check=True)
        model = jetools.load(path)
        found = {"as trained": similarity(model)}
        if ranks == 1:
            ste = model.require_ste("this")
            vectors = copy.deepcopy(ste.vectors)
            balance_sides(vectors, ste.vocabulary.counts)
            rebalanced = jetools.Model(dataclasses.replace(ste, vectors=vectors), "ste")
            found["rebalanced"] = similarity(rebalanced)
        return found

    for ranks in counts:
        show_means(f"{ranks} ranks", (run(ranks, seed) for seed in seeds))


if __name__ == "__main__":
    main()
