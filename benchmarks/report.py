"""The comparisons as figures, and as Markdown tables."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchmarks.comparisons import SCALING_TEXTS, Comparison
from benchmarks.harness import Results

Row = dict[str, Any]

MIB = 1 << 20
_OWN_ROWS = ("threads", "replay", "many-threads", "scaling")
_BY_RECORDS = ("cooccur", "shuffle", "train-wemap")


def summarize(comparisons: Iterable[Comparison], results: Results) -> list[Row]:
    """A row of figures for each comparison whose two sides have both run."""
    rows = []
    for comparison in comparisons:
        ours, theirs = results.usage(comparison.ours), results.usage(comparison.theirs)
        if ours is None or theirs is None:
            continue
        row: Row = {"row": comparison.row, "title": comparison.title, "goal": comparison.goal}
        row |= {"ratio": theirs.wall / ours.wall, "cpu_ratio": theirs.cpu / ours.cpu}
        for side, usage, jobs in (
            ("ours", ours, comparison.ours),
            ("theirs", theirs, comparison.theirs),
        ):
            row[side] = {"jobs": [job.name for job in jobs], **dataclasses.asdict(usage)}
            row[side]["quality"] = results.quality.get(jobs[-1].name, {})
        if comparison.row == "scaling":
            row["growth"] = _growth(comparison.title, results)
        rows.append(row)
    return rows


def _growth(stage: str, results: Results) -> dict[str, float]:
    """The large corpus's size over the small one's: in tokens, and in records if they matter."""
    small, large = (results.setup["scaling"][text] for text in SCALING_TEXTS)
    growth = {"tokens": large / small}
    counts = [results.records.get(f"jetools cooccur, {size}") for size in ("small", "large")]
    if stage in _BY_RECORDS and counts[0] and counts[1]:
        growth["records"] = counts[1] / counts[0]
    return growth


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    if lines:
        yield from (f"## {title}", "", f"| {' | '.join(header)} |", "| --- " * len(header) + "|")
        yield from (*lines, "")


def markdown(rows: list[Row], results: Results) -> str:
    setup = results.setup
    lines = [
        f"{setup['version']} on {setup['machine']}. {setup['tokens']:,} tokens, "
        f"{setup['threads']} threads, {setup['dim']} dimensions unless stated. Times are medians.",
        "",
        *_against_peers([row for row in rows if row["row"] not in _OWN_ROWS]),
        *_against_itself(rows, setup),
        *_every_job(results),
        *(f"- Skipped {reason}" for reason in results.skipped),
    ]
    return "\n".join(lines).rstrip() + "\n"


def _against_peers(rows: list[Row]) -> Iterator[str]:
    header = ["jetools", "peer", "our time", "its time", "ratio", "CPU ratio", "goal"]
    return table(
        "Against the peers",
        [*header, "quality: ours, its", "goal met"],
        (
            [
                row["title"],
                row["theirs"]["jobs"][-1] + (", from text" if row["row"] == "pipeline" else ""),
                *(f"{row[side]['wall']:.2f} s" for side in ("ours", "theirs")),
                *(_times(row[key]) for key in ("ratio", "cpu_ratio", "goal")),
                _qualities(row),
                verdict(row),
            ]
            for row in rows
        ),
    )


def _against_itself(rows: list[Row], setup: dict[str, Any]) -> Iterator[str]:
    threads, replays, crowded, scaling = (
        [row for row in rows if row["row"] == name] for name in _OWN_ROWS
    )
    yield from table(
        f"What {setup['threads']} threads gain, as a share of what as many processes gain",
        ["command", "time with threads", "time of the processes", "share", "goal"],
        (
            [
                row["title"],
                f"{row['ours']['wall'] / setup['threads']:.2f} s",
                f"{row['theirs']['wall']:.2f} s",
                *(f"{row[key]:.0%}" for key in ("ratio", "goal")),
            ]
            for row in threads
        ),
    )
    yield from table(
        "A simulation on ideal cores, which is no measurement",
        ["command and cores", "CPU time", "simulated time", "gain", "goal"],
        (
            [
                row["title"],
                *(f"{figures[key]:.2f} s" for key in ("cpu_seconds", "simulated")),
                *map(_times, (figures["gain"], row["goal"])),
            ]
            for row in replays
            if (figures := row["ours"]["quality"])
        ),
    )
    yield from table(
        "Quality with more threads than cores",
        ["run", f"its quality, and that with {setup['threads']} threads"],
        ([row["ours"]["jobs"][-1], _qualities(row)] for row in crowded),
    )
    if scaling:
        sizes = [f"{setup['scaling'][text]:,} tokens" for text in SCALING_TEXTS]
        yield from table(
            f"Corpus size, under --memory {setup['scaling']['memory']}M",
            ["command", *sizes, "growth of time", "growth of the data", "peak memory"],
            (
                [
                    row["title"],
                    *(f"{row[side]['wall']:.2f} s" for side in ("theirs", "ours")),
                    _times(1 / row["ratio"]),
                    ", ".join(f"{unit} {_times(times)}" for unit, times in row["growth"].items()),
                    ", ".join(f"{row[side]['memory'] // MIB}M" for side in ("theirs", "ours")),
                ]
                for row in scaling
            ),
        )


def _every_job(results: Results) -> Iterator[str]:
    def cells(name: str, runs: list[dict[str, float]]) -> list[object]:
        walls, cpus = (sorted(run[clock] for run in runs) for clock in ("wall", "cpu"))
        spreads = [
            " to ".join(dict.fromkeys([f"{x[0]:.2f}", f"{x[-1]:.2f}"])) for x in (walls, cpus)
        ]
        quality = ", ".join(f"{k} {v:.3f}" for k, v in results.quality.get(name, {}).items())
        return [name, len(runs), *spreads, f"{max(r['memory'] for r in runs) / MIB:.0f}M", quality]

    header = ["command", "runs", "wall (s)", "CPU (s)", "peak memory", "quality"]
    return table("Every command", header, (cells(*job) for job in results.runs.items()))


def verdict(row: Row) -> str:
    """Whether the speed goal is met. It counts only if the peer's quality is no better."""
    if row["goal"] is None:
        return ""
    ours, theirs = row["ours"]["quality"], row["theirs"]["quality"]
    # "accuracy" is two evaluators' scores for the same vectors, so it does not compare quality.
    behind = [m for m in ours if m in theirs and m != "accuracy" and ours[m] < theirs[m]]
    faults = ["too slow"] * (row["ratio"] < row["goal"]) + [f"lower {m}" for m in behind]
    if faults:
        return f"no: {', '.join(faults)}"
    return "yes" if row["row"] == "counting" or ours.keys() & theirs else "unknown: not scored"


def _qualities(row: Row) -> str:
    ours, theirs = row["ours"]["quality"], row["theirs"]["quality"]
    return "; ".join(f"{m} {ours[m]:.3f}, {theirs[m]:.3f}" for m in ours if m in theirs)


def _times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{2 if ratio < 3 else 1}f}×"
