"""The model while it trains: rows in the grid's order, shared out among the ranks by block."""

import dataclasses
from collections.abc import Collection, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, paged_zeros, row_stride
from jetools.runtime.mpi import Ask, Ranks
from jetools.wemap.settings import Configuration
from jetools.wemap.tiling.grid import Grid
from jetools.wemap.tiling.pairing import Move, Pairing
from jetools.wemap.training import _workers

# The numbers kept beside each row, as in je_state of csrc/wemap/wemap.h.
BIAS, ADAGRAD_SUM, MARGINAL, DAMPING, DECAY, PRECISION, SQUARED_ERROR, WEIGHT = range(
    STATE_FLOATS := 8
)
# A larger value in a row means divergence: its square is far beyond any logarithm of a count.
LARGEST_WEIGHT = 1e3
# The name of a side that serves for words and for contexts.
BOTH = "both"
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

    def move(self, ranks: Ranks, move: Move) -> None:
        """Send one block to a neighbouring rank, and receive another in its place."""
        place = self._places[move.leaving]
        for array in self._arrays.values():
            ranks.pass_on(array[place], move.to, move.source)
        self._places[move.leaving], self._places[move.arriving] = -1, place
        self.held[place] = move.arriving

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
    """Both sides of the model, for the blocks that this rank holds. A triangle's are one."""

    grid: Grid
    word: Side
    context: Side

    @classmethod
    def zeros(
        cls, grid: Grid, pairing: Pairing, stripes: range, dim: int, has_prior: bool = False
    ) -> "Parameters":
        held = pairing.held(stripes, 0).tolist()
        word = Side(grid, held, dim, has_prior)
        return cls(grid, word, word if pairing.is_triangle else Side(grid, held, dim, has_prior))

    @property
    def sides(self) -> dict[str, Side]:
        if self.word is self.context:
            return {BOTH: self.word}
        return {"word": self.word, "context": self.context}

    def end_epoch(self, block: int, config: Configuration) -> bool:
        """Applies --forgetting and --tying. Returns False if the rows have diverged."""
        for side in self.sides.values():
            rows, squares = side.block_rows(block), side.block_states(block)[:, ADAGRAD_SUM]
            if not -LARGEST_WEIGHT < rows.min() <= rows.max() < LARGEST_WEIGHT:
                return False
            squares -= config.forgetting * (squares - 1)
        if config.tying and self.word is not self.context:
            words, contexts = self.word.block_rows(block), self.context.block_rows(block)
            gap = words - contexts
            gap *= config.tying / 2
            words -= gap
            contexts += gap
        return True

    def multiply(self, block: int, transform: Floats) -> None:
        for side in self.sides.values():
            rows = side.block_rows(block)
            rows[:] = rows @ transform

    def views(
        self,
        parts: Sequence[str],
        ask: Ask | None = None,
        sides: Collection[str] = ("word", "context"),
    ) -> dict[str, "InWordOrder"]:
        """Arrays for a file, named as "word.rows". Reading them asks every rank to `answer`."""
        ask = ask or (lambda question: [self.answer(question)])
        return {
            f"{side}.{part}": InWordOrder(self, side, part, ask) for part in parts for side in sides
        }

    def answer(self, question: tuple[str, str, Words]) -> tuple[AnyArray, Floats]:
        """This rank's share of the reply to an `InWordOrder`."""
        side, part, words = question
        return self.side(side).read(part, words)

    def side(self, name: str) -> Side:
        return self.word if name == "word" else self.context


class InWordOrder:
    """A part of one side, as if it were one array by word id. No rank ever holds all of it."""

    dtype = np.dtype(np.float32)

    def __init__(self, parameters: Parameters, side: str, part: str, ask: Ask) -> None:
        self._side, self._name, self._part, self._ask = parameters.side(side), side, part, ask
        self.shape = self._side.shape(part)

    def __getitem__(self, words: Words) -> Floats:
        answers = self._ask((self._name, self._part, words))
        joined = np.empty((len(answers[0][0]), *self.shape[1:]), np.float32)
        for theirs, values in answers:
            joined[theirs] = values
        return joined

    def __setitem__(self, words: Words, values: Floats) -> None:
        self._side.write(self._part, words, values)
