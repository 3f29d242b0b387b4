"""Draws the measures of a scan against the number of topics."""

import io
import os
from collections.abc import Sequence

import numpy as np

from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.io.locations import Location, display_name
from jetools.train.scanning.settings import ScanRow

FORMATS = ("png", "svg", "pdf")
TITLES = {
    "stability": "Stability across seeds",
    "coherence": "Coherence (NPMI)",
    "exclusivity": "Exclusivity",
    "heldout": "Held-out log-likelihood of a pair",
    "word_gain": "Held-out gain for a word (nats)",
}


def plot_format(location: Location) -> str:
    """Call it before the scan, which a wrong name or a missing extra would waste."""
    extension = os.path.splitext(location)[1][1:].lower()
    if extension not in FORMATS:
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise UsageError(f"{display_name(location)}: end the name of a plot in one of {endings}.")
    import_extra("matplotlib.figure", "plot")
    return extension


def draw(rows: Sequence[ScanRow], file_format: str) -> bytes:
    figure = import_extra("matplotlib.figure", "plot").Figure((11, 5.5), layout="constrained")
    counts = [row.topics for row in rows]
    suggested = [row.topics for row in rows if row.suggested]
    for place, (measure, title) in enumerate(TITLES.items(), 1):
        axes = figure.add_subplot(2, 3, place)
        means = np.array([getattr(row, measure) for row in rows], float)
        spreads = [getattr(row, f"{measure}_spread", None) or 0 for row in rows]
        axes.errorbar(counts, means, spreads, fmt="o-", capsize=3)
        for count in suggested:
            axes.axvline(count, color="grey", linestyle=":")
        axes.set(title=title, xlabel="topics", xscale="log")
        axes.set_xticks(counts, list(map(str, counts)))
        axes.minorticks_off()
    verdict = f"Suggested: {suggested[0]} topics" if suggested else "The data settle no number"
    figure.suptitle(f"Higher is better. {verdict}")
    figure.savefig(image := io.BytesIO(), format=file_format, dpi=120)
    return image.getvalue()
