"""`make bench-kernels`: how near each inner loop comes to what one core can do."""

import dataclasses
import json
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from benchmarks.jobs import TEXT, WINDOW
from benchmarks.measure import (
    JETOOLS,
    ROOT,
    Failed,
    describe_machine,
    measure,
    output_of,
    prepare_text,
)
from benchmarks.report import table
from jetools.api.info import info
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats.records import RECORD
from jetools.runtime.arrays import row_stride
from jetools.runtime.simd import active_build, runnable_builds
from jetools.ste.core.sampling import Sampling
from jetools.ste.settings import SteSettings

FLAGS = {
    "portable": ["-DJE_LANES=4"],
    "avx2": ["-DJE_LANES=8", "-mavx2", "-mfma", "-mprfchw"],
    "avx512": ["-DJE_LANES=16", "-mavx512f", "-mfma", "-mprfchw"],
}
# A dot product and two scaled additions, each a multiplication and an addition per dimension.
FLOPS_PER_DIMENSION = 6
# Rows of a tile are meant to stay in the second-level cache, of which any core has this much.
TILE_BYTES = 256 << 10


@dataclasses.dataclass(frozen=True)
class Rate:
    """`achieved` and `limit` are per second of CPU time, in `unit`."""

    kernel: str
    build: str
    unit: str
    achieved: float
    limit_name: str
    limit: float


class Bench:
    """Times whole commands on one thread, and subtracts a run that does less of the same work."""

    def __init__(self, folder: Path, build: str, repeats: int) -> None:
        self._folder, self._build, self._repeats = folder, build, repeats
        source = [f"-I{ROOT / 'csrc'}", ROOT / "benchmarks" / "limits.c"]
        flags = ["-std=c11", "-O3", "-ffp-contract=fast", *FLAGS[build]]
        measure([os.environ.get("CC", "cc"), *flags, *source, "-o", "limits"], folder)

    def counting(self) -> Iterator[Rate]:
        """Also leaves the vocabulary and the records for `training`."""
        (self._folder / "tiny.txt").write_text("a b\n" * 10)
        seconds: dict[str, float] = {}
        idle: dict[str, float] = {}
        for name, times in (("tiny", idle), ("text", seconds)):
            times["vocab"] = self._cpu("vocab", f"{name}.txt", "--min-count", 10, "-o", "vocab.bin")
            options = ["--vocab", "vocab.bin", "--window", WINDOW, "-o", "records.bin"]
            times["cooccur"] = self._cpu("cooccur", f"{name}.txt", *options)
            times["shuffle"] = self._cpu("shuffle", "records.bin", "-o", "shuffled.bin")
        record_bytes = self._records() * RECORD.itemsize
        for stage, size, limit in (
            ("vocab", (self._folder / TEXT).stat().st_size, "read"),
            ("cooccur", record_bytes, "copy"),
            ("shuffle", record_bytes, "copy"),
        ):
            rate = _rate(size, seconds[stage] - idle[stage])
            yield Rate(stage, self._build, "bytes", rate, f"memory {limit}", self._limit(limit))

    def training(self, dim: int, epochs: int) -> Iterator[Rate]:
        counts, ste = load_vocabulary(self._folder / "vocab.bin").counts, SteSettings()
        tokens = float(counts @ Sampling.from_counts(counts, ste.sample).keep)
        # The window's mean width is window + 1. A token brings in itself as an input and as an
        # output, and the negatives.
        pairs, rows = tokens * (ste.window + 1) * (1 + ste.negative), tokens * (2 + ste.negative)
        stride, records = row_stride(dim), self._records()
        wemap = ["train-wemap", "shuffled.bin", "--variant", "glove"]
        skipgram = ["train-ste", TEXT, "--vocab", "vocab.bin", "--topics", 1]
        for kernel, command, products, updates, table_rows in (
            ("WeMAP record", wemap, records, records, TILE_BYTES // (4 * stride)),
            ("STE window", skipgram, pairs, rows, 2 * len(counts)),
        ):
            few, many = (
                self._cpu(*command, "--dim", dim, "--epochs", count, "-o", "model.bin")
                for count in (1, 1 + epochs)
            )
            name, per_second = f"{kernel}, {dim} dimensions", _rate(epochs, many - few)
            flops = per_second * products * dim * FLOPS_PER_DIMENSION
            yield Rate(name, self._build, "FLOP", flops, "multiply-add", self._limit("fma"))
            where = f"random rows in {table_rows * stride * 4 / 2**20:.2f} MiB"
            limit = self._limit("rows", table_rows, stride)
            yield Rate(name, self._build, "rows", per_second * updates, where, limit)

    def _records(self) -> int:
        return int(info(self._folder / "records.bin")["records"])

    def _cpu(self, *arguments: object) -> float:
        command, build = [*JETOOLS, *arguments, "--threads", 1], {"JETOOLS_SIMD": self._build}
        runs = (measure(command, self._folder, environment=build) for _ in range(self._repeats))
        return min(run.cpu for run in runs)

    def _limit(self, *arguments: object) -> float:
        return float(output_of([self._folder / "limits", *arguments], self._folder))


def _rate(work: float, seconds: float) -> float:
    """Not a number if the work was too little to time."""
    return work / seconds if seconds > 0.01 else math.nan


def _cells(rate: Rate) -> list[str]:
    scale, prefix = (1e6, "M") if rate.unit == "rows" else (1e9, "G")
    achieved, limit = (
        f"{x / scale:.3g} {prefix} {rate.unit}/s" for x in (rate.achieved, rate.limit)
    )
    share = f"{rate.achieved / rate.limit:.1%}"
    if math.isnan(rate.achieved):
        achieved, share = "too brief to time", ""
    return [rate.kernel, rate.build, achieved, rate.limit_name, limit, share]


@click.command(context_settings={"show_default": True})
@click.argument("corpus", nargs=-1, required=True)
@click.option("--folder", default="results/kernels", help="For the work and the results.")
@click.option("--tokens", default=0, help="Use only about so many of CORPUS; 0 for all.")
@click.option("--build", multiple=True, type=click.Choice(list(FLAGS)), help="Default: the best.")
@click.option("--dim", multiple=True, type=int, default=[100, 300])
@click.option("--epochs", default=3, type=click.IntRange(min=1), help="Epochs timed per trainer.")
@click.option("--repeats", default=3, type=click.IntRange(min=1), help="The quickest one counts.")
def main(
    corpus: Sequence[str],
    folder: str,
    tokens: int,
    build: Sequence[str],
    dim: Sequence[int],
    epochs: int,
    repeats: int,
) -> None:
    """Time each kernel on CORPUS beside this machine's limits; write kernels.md and .json."""
    work = Path(folder).resolve()
    work.mkdir(parents=True, exist_ok=True)
    if impossible := set(build) - {runnable.label for runnable in runnable_builds()}:
        raise click.UsageError(f"this CPU cannot run the build {', '.join(impossible)}.")
    rates: list[Rate] = []
    try:
        tokens = prepare_text(corpus, work, TEXT, tokens)
        for label in build or [active_build().label]:
            bench = Bench(work, label, repeats)
            rates += bench.counting()
            rates += [rate for size in dim for rate in bench.training(size, epochs)]
    except Failed as error:
        raise click.ClickException(str(error)) from error
    title = f"Kernels on one thread: {describe_machine()}, {tokens:,} tokens"
    header = ["kernel", "build", "rate", "limit", "its rate", "share"]
    report = "\n".join(table(title, header, map(_cells, rates)))
    (work / "kernels.md").write_text(report)
    timed = [dataclasses.asdict(rate) for rate in rates if not math.isnan(rate.achieved)]
    (work / "kernels.json").write_text(json.dumps(timed, indent=1))
    click.echo(report)


if __name__ == "__main__":
    main()
