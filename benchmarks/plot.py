"""Plots each tool's quality against its time from text to model."""

from pathlib import Path

from benchmarks.report import Row

_METRICS = {"similarity": "Word similarity (mean Spearman)", "analogy": "Google analogy (accuracy)"}
_FROM_TEXT = ("skip-gram", "pipeline", "fasttext")


def plot(rows: list[Row], path: Path) -> bool:
    """Save the plot. Returns False if there is nothing to draw or Matplotlib is missing."""
    points = {
        side["jobs"][-1]: side
        for row in rows
        for side in (row["ours"], row["theirs"])
        if row["row"] in _FROM_TEXT and _METRICS.keys() <= side["quality"].keys()
    }
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import LogLocator
    except ImportError:
        return False
    if not points:
        return False
    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, (metric, title) in zip(figure.subplots(1, 2), _METRICS.items(), strict=True):
        for (name, side), marker in zip(sorted(points.items()), "osD^vP*X", strict=False):
            colour = "#1565c0" if name.startswith("jetools") else "#757575"
            axes.scatter(
                side["wall"], side["quality"][metric], 70, colour, marker=marker, label=name
            )
        axes.set(title=title, xscale="log", xlabel="seconds from text to model")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.margins(0.15)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=110)
    return True
