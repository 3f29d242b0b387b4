"""Answers many analogies at once.

Questions share their words, so one matrix product gives the cosines of a batch's distinct words
with a block of candidates, and a question then costs a few operations a candidate, not `dim`.
"""

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors import _analogies
from jetools.vectors.table import MISSING, WordVectors

# The sizes of one matrix product. They affect only speed and memory.
BATCH_QUESTIONS = 2048
BLOCK_CANDIDATES = 512
# The distinct words of a batch, if no two of its questions share one.
_BATCH_WORDS = 3 * BATCH_QUESTIONS


def solve_analogies(
    table: WordVectors, questions: Counts, resources: Resources, extra: Floats | None = None
) -> Counts:
    """For each row of ids (a, b, c): the best word by 3CosAdd, in row 0, and by 3CosMul, in row 1.

    No spelling of a, b or c is an answer, and an answer is the id of its commonest spelling.
    Ids from `len(table)` on stand for the rows of `extra`, which are never answers.
    """
    spellings, lengths = table.commonest_spellings, table.lengths

    def solve(batch: slice) -> Counts:
        words, places = np.unique(questions[batch].ravel(), return_inverse=True)
        asked, rows = table.unit(words[words < len(table)]), places.reshape(-1, 3).astype(np.int64)
        if extra is not None:
            asked = np.vstack([asked, unit_rows(extra[words[len(asked) :] - len(table)])])
        best = np.full((len(rows), 2), -np.inf, np.float32)
        answers = np.full((len(rows), 2), MISSING, np.int64)
        for block in spans(len(table), BLOCK_CANDIDATES):
            cosines = asked @ table.vectors[block].T
            cosines /= lengths[block]
            _analogies.improve(cosines, spellings[block], words, rows, best, answers)
        return answers

    batches = list(spans(len(questions), BATCH_QUESTIONS))
    # Each of a batch's words has a float32 vector and a row of cosines, and a copy of each.
    per_thread = _BATCH_WORDS * 8 * (BLOCK_CANDIDATES + table.dim)
    needs = Needs("solving analogies", per_thread=per_thread, most_threads=len(batches))
    threads = plan_memory(resources, needs).threads
    solved = [np.empty((0, 2), np.int64)]
    with Progress("analogies", len(questions), "questions") as progress:
        for answers in parallel_map(solve, batches, threads):
            solved.append(answers)
            progress.advance(len(answers))
    return np.concatenate(solved).T
