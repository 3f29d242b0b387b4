"""A pretrained static model, such as Model2Vec's: a row for each piece of a word."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.errors import JetoolsError, import_extra
from jetools.runtime.threads import spans

_TOKENIZER, _ROWS = "pretrained.tokenizer", "pretrained.rows"
# Words are cut into pieces this many at a time, and after so many letters. Both bound the memory.
_BATCH_WORDS, _MOST_LETTERS = 512, 100
# The library's tables take about so many times the size of the tokenizer's JSON.
_TOKENIZER_GROWTH = 30


@dataclasses.dataclass(frozen=True, eq=False)
class Pretrained:
    """`tokenizer` is a Hugging Face tokenizer as JSON, and `rows` has a row for each of its ids.

    The length of a row is the piece's weight. `label` names the file in messages.
    """

    tokenizer: bytes
    rows: Floats
    label: str

    def __reduce__(self) -> tuple[Any, ...]:
        return Pretrained, (self.tokenizer, self.rows, self.label)

    @property
    def dim(self) -> int:
        return int(self.rows.shape[1])

    def guess(self, words: Sequence[str]) -> Floats:
        """For each word or phrase, the sum of its pieces' rows. Any thread may call it."""
        sums = np.zeros((len(words), self.dim), np.float32)
        for batch in spans(len(words), _BATCH_WORDS):
            spelt = [word[:_MOST_LETTERS].replace("_", " ") for word in words[batch]]
            pieces = self._cutter.encode(spelt, is_pretokenized=True, add_special_tokens=False)
            if ids := pieces.ids:
                owners, firsts = np.unique(pieces.word_ids, return_index=True)
                sums[batch][owners] = np.add.reduceat(self.rows[ids], firsts)
        return sums

    def whole_words(self) -> dict[str, int]:
        """The pieces that stand for a word by themselves, and their ids."""
        spelt = [self._cutter.decode([piece]).strip() for piece in range(len(self.rows))]
        pieces = self._cutter.encode(spelt, is_pretokenized=True, add_special_tokens=False)
        ids, owners = np.array(pieces.ids, np.int64), np.array(pieces.word_ids, np.int64)
        whole = ids[(ids == owners) & (np.bincount(owners)[owners] == 1)]
        return {spelt[piece]: piece for piece in whole.tolist() if self.rows[piece].any()}

    def memory_bytes(self) -> int:
        return 0 if "_cutter" in vars(self) else _TOKENIZER_GROWTH * len(self.tokenizer)

    def arrays(self) -> dict[str, AnyArray]:
        return {_TOKENIZER: np.frombuffer(self.tokenizer, np.uint8), _ROWS: self.rows}

    @classmethod
    def read(cls, container: Container) -> "Pretrained | None":
        """The one that a model or an index keeps, if any."""
        if _ROWS not in container.arrays:
            return None
        rows = container.array(_ROWS, np.float32, None, None)
        if not rows.size:
            raise corrupt(container.label, "its pretrained model has no rows")
        return cls(container.array(_TOKENIZER, np.uint8, None).tobytes(), rows, container.label)

    @functools.cached_property
    def _cutter(self) -> Any:
        tokenizers = import_extra("tokenizers", "model2vec")
        try:
            cutter = tokenizers.Tokenizer.from_buffer(self.tokenizer)
        except ValueError as error:
            raise JetoolsError(
                f"{self.label}: its pretrained tokenizer cannot be read ({error}). Upgrade the "
                "package tokenizers, or copy the file again."
            ) from error
        if max(cutter.get_vocab().values(), default=0) >= len(self.rows):
            raise corrupt(self.label, "its pretrained tokenizer has pieces with no row")
        cutter.no_padding()
        cutter.no_truncation()
        return cutter
