"""Do a model's senses divide the uses of a word as their labels do?

The files are laid out as in CoarseWSD-20 (Loureiro et al., 2021).
"""

import collections
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.scoring.resampling import numbered
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import SensesTask
from jetools.evaluation.tasks.wic import DATA, GOLD, around, labelled_files
from jetools.models import Model, Spans
from jetools.runtime.arrays import Counts, Doubles
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING

METRIC = "adjusted_rand"


class LabelledUse(NamedTuple):
    before: str
    after: str
    label: str


def prepare(
    data: Sequence[Location], task: SensesTask, text: TextOptions, resources: Resources
) -> Measurer:
    read, name = _read_uses(data, text), os.path.basename(os.path.normpath(display_name(data[0])))
    words = {word: uses for word, uses in read.items() if len({use.label for use in uses}) > 1}
    if not words:
        raise JetoolsError(
            f"{display_name(data[0])}: no word here has uses with two different labels. Give the "
            f"folder that holds NAME{DATA} files, each with its NAME{GOLD}."
        )
    if len(words) < len(read):
        note(f"left out {counted(len(read) - len(words), 'word')} with only one label")

    def measurer(model: Model) -> list[Measure]:
        measures, values = [], np.full(len(words), np.nan)
        for place, (word, uses) in enumerate(words.items()):
            number, found = model.table.find(word), np.zeros(len(uses), np.int64)
            if known := number != MISSING:
                found = _senses_of(model, number, uses)
            outcomes = np.column_stack([numbered(use.label for use in uses), found])
            values[place] = adjusted_rand(outcomes, np.ones((1, len(uses))))[0] if known else np.nan
            covered = np.full(len(uses), known)
            measures.append(Measure(name, METRIC, outcomes, covered, adjusted_rand, {"word": word}))
        return [Measure(name, METRIC, values, ~np.isnan(values)), *measures]

    return measurer


def adjusted_rand(outcomes: Doubles, weights: Doubles) -> Doubles:
    """How far two columns of labels agree on what belongs together: 0 by chance, 1 at best."""

    def pairs(labels: Doubles) -> Doubles:
        """For each row of weights, the pairs of items that have equal rows of `labels`."""
        groups = np.unique(labels, axis=0, return_inverse=True)[1].reshape(-1, 1)
        sizes = weights @ (groups == np.arange(groups.max() + 1))
        return np.asarray((sizes * (sizes - 1)).sum(axis=1) / 2)

    first, second = pairs(outcomes[:, :1]), pairs(outcomes[:, 1:])
    chance = first * second / np.maximum(pairs(0 * outcomes), 1)
    return np.asarray((pairs(outcomes) - chance) / np.maximum((first + second) / 2 - chance, 1e-9))


def _senses_of(model: Model, word: int, uses: Sequence[LabelledUse]) -> Counts:
    befores = [model.token_ids(use.before) for use in uses]
    rows = [
        np.r_[ids, word, model.token_ids(use.after)] for ids, use in zip(befores, uses, strict=True)
    ]
    lengths, places = (np.fromiter(map(len, parts), np.int64) for parts in (rows, befores))
    sentences = Spans.end_to_end(np.concatenate(rows).astype(np.uint32), lengths)
    senses, _ = model.sense_rule.tagger(sentences, np.arange(len(model)) == word)
    return np.asarray(senses[sentences.starts + places])


def _read_uses(data: Sequence[Location], text: TextOptions) -> dict[str, list[LabelledUse]]:
    words = collections.defaultdict(list)
    for file, gold in labelled_files(data, text):
        for (number, line), (_, answer) in file.aligned_with(gold):
            if not (cells := re.fullmatch(r"(\d{1,9})\t(.*)", line.strip())):
                raise file.error(number, "a position, a tab and a sentence were expected")
            before, word, after = around(file, number, cells[2], int(cells[1]))
            words[word.lower()].append(LabelledUse(before, after, answer.strip()))
    return words
