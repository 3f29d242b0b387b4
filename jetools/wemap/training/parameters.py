"""The model while it trains: rows in the grid's order, shared out among the ranks by block."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, paged_zeros, row_stride
from jetools.runtime.mpi import Ask, Ranks
from jetools.wemap.settings import Configuration
from jetools.wemap.tiling.grid import Grid
from jetools.wemap.training import _workers
from jetools.wemap.training.priors import Terms, joint_prior

# The numbers kept beside each row, as in je_state of csrc/wemap/wemap.h.
BIAS, ADAGRAD_SUM, MARGINAL, DAMPING, DECAY, PRECISION, SQUARED_ERROR, WEIGHT = range(
    STATE_FLOATS := 8
)
# A larger value in a row means divergence: its square is far beyond any logarithm of a count.
LARGEST_WEIGHT = 1e3
# A selection of word ids.
Words = slice | Counts


def side_bytes(blocks: int, block_size: int, dim: int, has_prior: bool = False) -> int:
    prior = row_stride(dim) + 1 if has_prior else 0
    return blocks * block_size * (row_stride(dim) + STATE_FLOATS + prior) * 4


class Side:
    """The word vectors or the context vectors of the blocks in `held`.

    `rows` and `states` are indexed [position in `held`, row in the block, :]. With an informed
    prior, the parts "means" and "pulls" hold each row's prior mean, and its precision per round.
    """

    def __init__(self, grid: Grid, held: Sequence[int], dim: int, has_prior: bool) -> None:
        self._dim, self._sizes, self._word_places = dim, grid.sizes(), grid.places()
        self.rows = paged_zeros((len(held), grid.block_size, row_stride(dim)), np.float32)
        self.states = paged_zeros((len(held), grid.block_size, STATE_FLOATS), np.float32)
        self._arrays = {"rows": self.rows, "states": self.states}
        if has_prior:
            self._arrays["means"] = paged_zeros(self.rows.shape, np.float32)
            self._arrays["pulls"] = paged_zeros(self.rows.shape[:2], np.float32)
        self._places = np.empty(grid.blocks, np.int64)
        self.hold(np.array(held))
        prior = self._arrays.get("means"), self._arrays.get("pulls")
        self.blocks = _workers.RowBlocks(self.rows, self.states, self._places, self._sizes, *prior)

    def hold(self, blocks: Counts) -> None:
        """Declare which blocks the arrays hold, in order."""
        self.held, self._places[:] = blocks, -1
        self._places[blocks] = np.arange(len(blocks))

    def block_rows(self, block: int) -> Floats:
        return self.block_part("rows", block)

    def block_states(self, block: int) -> Floats:
        return self.block_part("states", block)

    def block_part(self, part: str, block: int) -> Floats:
        return self._part(part)[int(self._places[block]), : self._sizes[block]]

    def set_column(self, column: int, values: AnyArray) -> None:
        """`values` has the grid's shape."""
        self.states[:, :, column] = values[self.held]

    def rotate(self, ranks: Ranks, arriving: int) -> None:
        """Send the block that has been here longest to the rank below, and receive `arriving`."""
        leaving = (arriving - len(self.held)) % len(self._places)
        place = self._places[leaving]
        for array in self._arrays.values():
            ranks.pass_on(
                array[place], (ranks.rank - 1) % ranks.size, (ranks.rank + 1) % ranks.size
            )
        self._places[leaving], self._places[arriving] = -1, place
        self.held[place] = arriving

    def read(self, part: str, words: Words) -> tuple[AnyArray, Floats]:
        """Which of these word ids this rank holds, and a part of them, such as "biases"."""
        mine, index = self._locate(words)
        return mine, self._part(part)[index]

    def write(self, part: str, words: Words, values: Floats) -> None:
        mine, index = self._locate(words)
        self._part(part)[index] = values[mine]

    def shape(self, part: str) -> tuple[int, ...]:
        return len(self._word_places), *self._part(part).shape[2:]

    def _part(self, part: str) -> Floats:
        if part in ("rows", "means"):
            return self._arrays[part][:, :, : self._dim]
        return self.states[:, :, BIAS] if part == "biases" else self._arrays[part]

    def _locate(self, words: Words) -> tuple[AnyArray, tuple[AnyArray, AnyArray]]:
        word_places = self._word_places[words]
        places = self._places[word_places >> 16]
        mine = places >= 0
        return mine, (places[mine], word_places[mine] & 0xFFFF)


@dataclasses.dataclass(frozen=True)
class Parameters:
    """Both sides of the model, for the blocks that this rank holds."""

    grid: Grid
    word: Side
    context: Side

    @classmethod
    def zeros(cls, grid: Grid, stripes: range, dim: int, has_prior: bool = False) -> "Parameters":
        return cls(grid, Side(grid, stripes, dim, has_prior), Side(grid, stripes, dim, has_prior))

    @property
    def sides(self) -> dict[str, Side]:
        return {"word": self.word, "context": self.context}

    def end_epoch(self, block: int, config: Configuration) -> bool:
        """Applies --forgetting and --tying. Returns False if the rows have diverged."""
        for side in self.sides.values():
            rows, squares = side.block_rows(block), side.block_states(block)[:, ADAGRAD_SUM]
            if not -LARGEST_WEIGHT < rows.min() <= rows.max() < LARGEST_WEIGHT:
                return False
            squares -= config.forgetting * (squares - 1)
        if config.tying:
            words, contexts = self.word.block_rows(block), self.context.block_rows(block)
            gap = words - contexts
            gap *= config.tying / 2
            words -= gap
            contexts += gap
        return True

    def mean_rows(self, ranks: Ranks) -> Floats:
        """The mean of both sides by word id. Call it between epochs, on all ranks together."""
        vectors = np.zeros(self.word.shape("rows"), np.float32)
        for block in self.word.held.tolist():
            word, context = self.word.block_rows(block), self.context.block_rows(block)
            vectors[self.grid.block_words(block)] = (word + context) / 2
        ranks.add_up(vectors)
        return vectors

    def set_priors(self, block: int, all_terms: Sequence[Terms]) -> None:
        """An epoch's precision is spread over its rounds."""
        rows = {name: side.block_rows(block) for name, side in self.sides.items()}
        precisions, means = joint_prior(all_terms, self.grid.block_words(block), rows)
        for side, side_means in zip(self.sides.values(), means, strict=True):
            side.block_part("means", block)[:] = side_means
            side.block_part("pulls", block)[:] = precisions / self.grid.blocks

    def views(self, parts: Sequence[str], ask: Ask | None = None) -> dict[str, "InWordOrder"]:
        """Arrays for a file, named as "word.rows". Reading them asks every rank to `answer`."""
        ask = ask or (lambda question: [self.answer(question)])
        return {
            f"{side}.{part}": InWordOrder(self, side, part, ask)
            for part in parts
            for side in self.sides
        }

    def answer(self, question: tuple[str, str, Words]) -> tuple[AnyArray, Floats]:
        """This rank's share of the reply to an `InWordOrder`."""
        side, part, words = question
        return self.sides[side].read(part, words)


class InWordOrder:
    """A part of one side, as if it were one array by word id. No rank ever holds all of it."""

    dtype = np.dtype(np.float32)

    def __init__(self, parameters: Parameters, side: str, part: str, ask: Ask) -> None:
        self._side, self._name, self._part, self._ask = parameters.sides[side], side, part, ask
        self.shape = self._side.shape(part)

    def __getitem__(self, words: Words) -> Floats:
        answers = self._ask((self._name, self._part, words))
        joined = np.empty((len(answers[0][0]), *self.shape[1:]), np.float32)
        for theirs, values in answers:
            joined[theirs] = values
        return joined

    def __setitem__(self, words: Words, values: Floats) -> None:
        self._side.write(self._part, words, values)
