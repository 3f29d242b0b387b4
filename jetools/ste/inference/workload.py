"""Fits inference into --memory: how many threads, and which documents leave room for no others."""

import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.batches import TokenBatch, reader_memory
from jetools.runtime.errors import JetoolsError
from jetools.runtime.memory import MIB, format_size
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.ste.inference.footprint import inference_bytes
from jetools.ste.inference.plain_fold_in import PlainFoldIn
from jetools.ste.model import SteModel

# A thread takes documents in groups of about so many tokens, and so many floats of results.
# Larger groups spend less time under the GIL, but tokens that are tagged take much memory.
GROUP_TOKENS, TAGGED_GROUP_TOKENS = 1 << 17, 1 << 13
GROUP_FLOATS = 1 << 19
# For a token's id and its copies; and for its word and topic as Python objects, and as text.
BYTES_PER_ID, BYTES_PER_TAG = 12, 260
# For a passage's bounds and its likeliest topics, and their copies.
BYTES_PER_PASSAGE = 160
# For each distinct word of a document; and for each of that word's topics, in per-topic sums.
BYTES_PER_ENTRY, BYTES_PER_TOPIC_ENTRY = 100, 48
# An estimate, used only to plan memory.
USUAL_TOPICS_OF_A_WORD = 10


class Workload:
    """Plans inference with `model` within `resources`, at two groups of documents a thread.

    Each token gets so many `tags`, and each document a vector of `vector_kind` if that is given.
    """

    def __init__(
        self,
        model: SteModel,
        resources: Resources,
        tags: int = 0,
        vector_kind: str | None = None,
    ) -> None:
        self._words, self._limit = len(model.vocabulary), resources.memory
        self.group_tokens = TAGGED_GROUP_TOKENS if tags or vector_kind else GROUP_TOKENS
        self._token_bytes = BYTES_PER_ID + tags * BYTES_PER_TAG
        if passage_tokens := model.constants.passage_tokens:
            self._token_bytes += -(-BYTES_PER_PASSAGE // passage_tokens)
        self._entry_bytes = BYTES_PER_ENTRY
        if vector_kind == "per-topic":
            topics = min(model.topic_count, USUAL_TOPICS_OF_A_WORD)
            self._entry_bytes += BYTES_PER_TOPIC_ENTRY * topics
        self._thread_bytes = 16 * GROUP_FLOATS + 4 * self._words
        if model.settings.published:
            self._thread_bytes += PlainFoldIn.thread_bytes(model.settings)
        needs = Needs(
            "inference with this model",
            fixed=inference_bytes(model, vector_kind),
            per_thread=self._thread_bytes + 2 * self._cost(2 * self.group_tokens),
            reading=functools.partial(reader_memory, model.vocabulary),
        )
        plan = plan_memory(resources, needs)
        self.threads = plan.threads
        # What all threads together may hold. Without --memory, no document is refused.
        self._budget = plan.threads * needs.per_thread + plan.buffers if self._limit else math.inf

    def runs_alone(self, tokens: int) -> bool:
        """Whether a group of so many tokens is too large for one thread's share of memory."""
        return self._thread_bytes + 2 * self._cost(tokens) > self._budget / self.threads

    def checked(self, batches: Iterable[TokenBatch]) -> Iterator[TokenBatch]:
        """Refuses a document that cannot fit even alone, without having held all of it."""
        unfinished = 0
        for batch in batches:
            if not len(batch.ends):
                unfinished += len(batch.ids)
                if self._excess(unfinished) <= 0:
                    yield batch
                continue
            lengths = np.diff(batch.ends, prepend=-unfinished)
            longest, unfinished = int(lengths.argmax()), len(batch.ids) - int(batch.ends[-1])
            if self._excess(int(lengths[longest])) > 0:
                raise self._too_long((batch.names or [])[longest], int(lengths[longest]))
            yield batch

    def _cost(self, tokens: int) -> int:
        return tokens * self._token_bytes + min(tokens, self._words) * self._entry_bytes

    def _excess(self, tokens: int) -> float:
        return self._thread_bytes + self._cost(tokens) - self._budget

    def _too_long(self, name: str, tokens: int) -> JetoolsError:
        # The reader takes up to a third of whatever is added.
        enough = (self._limit or 0) + int(1.5 * self._excess(tokens)) + 8 * MIB
        return JetoolsError(
            f"{name}: a document of {tokens:,} words needs {format_size(enough)} of memory. "
            "Raise --memory, or split the text into more lines; see --documents."
        )
