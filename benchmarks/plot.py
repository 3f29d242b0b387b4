"""Plots each tool's quality against its time, with a point for each number of epochs."""

import re
from pathlib import Path

from benchmarks.report import Row

_METRICS = {"similarity": "Word similarity (mean Spearman)", "analogy": "Google analogy (accuracy)"}
_FROM_TEXT = ("pword2vec", "skip-gram", "pipeline", "fasttext", "cbow", "curves")


def plot(rows: list[Row], path: Path) -> bool:
    """Save the plot. Returns False if there is nothing to draw or Matplotlib is missing."""
    points: dict[str, dict[float, dict[str, float]]] = {}
    for row in rows:
        for side in row["ours"], row["theirs"]:
            if row["row"] in _FROM_TEXT and _METRICS.keys() <= side["quality"].keys():
                tool = re.sub(r" epochs=\d+", "", side["jobs"][-1])
                points.setdefault(tool, {})[side["wall"]] = side["quality"]
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import LogLocator
    except ImportError:
        return False
    if not points:
        return False
    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, (metric, title) in zip(figure.subplots(1, 2), _METRICS.items(), strict=True):
        for (name, runs), marker in zip(sorted(points.items()), "osD^vP*X", strict=False):
            colour = "#1565c0" if name.startswith("jetools") else "#757575"
            times = sorted(runs)
            scores = [runs[time][metric] for time in times]
            axes.plot(times, scores, color=colour, marker=marker, linewidth=1, label=name)
        axes.set(title=title, xscale="log", xlabel="seconds from text to model")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.margins(0.15)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=110)
    return True
