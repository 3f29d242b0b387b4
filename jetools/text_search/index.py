"""A search index, opened from its container (docs/search.md)."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from jetools.corpus.tokens.word_table import IdTable
from jetools.formats.container import Container, corrupt
from jetools.formats.strings import unpack_strings
from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.blas import one_blas_thread
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import warn
from jetools.runtime.options import check_range
from jetools.runtime.planner import Needs
from jetools.runtime.threads import available_cpus, parallel_map
from jetools.text_search.embedder import Embedder
from jetools.text_search.ranking import CANDIDATES, Match, Query, rank
from jetools.text_search.settings import MAX_SPELLING_DIM, VECTOR_SHARE, EmbedSettings
from jetools.text_search.signals import Openings, Postings, Strings, Vectors
from jetools.text_search.stems import Heads
from jetools.text_search.stored_model import read_model_parts
from jetools.text_search.words import Words

KIND = "index"
# No weight or value of a word's row comes near this, unless the file is damaged.
_LARGEST_VALUE = 1e6
# The memory for each word among the heads and for each match; and while one query is ranked, for
# each document and for each candidate, whose opening is gathered.
_HEAD_BYTES, _MATCH_BYTES, _DOCUMENT_BYTES, _CANDIDATE_BYTES = 200, 1000, 32, 4500


class Index:
    """The documents of a corpus, ready to be searched. `jetools.index` and `jetools.load` give one.

    Threads may share it. `len` counts its documents, and `label` names it in messages.
    """

    def __init__(self, container: Container) -> None:
        self.label, self._container = container.label, container
        self.digest: str = container.field("corpus.sha256", str)
        self._table, self.vocabulary = read_model_parts(container)
        self._words = unpack_strings(container, "words")
        self._stems = container.array("words.stems", np.uint32, len(self._words))
        self._rows = container.array("words.rows", np.float32, None, None)
        self._spelling_dim: int = container.field("options.spelling_dim", int)
        lengths = container.array("documents.lengths", np.uint32, None)
        self._count = len(lengths)
        self._check()
        self._names = Strings(container, "names", self._count)
        self._vectors = Vectors(container, lengths, self._rows.shape[1])
        self._postings = Postings(container, lengths, len(self._words))
        self._openings = Openings(container, self._count)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<jetools.Index: {len(self):,} documents, from {self.label}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self._container,)

    def search(
        self,
        queries: str | Iterable[str] = (),
        top: int = 10,
        *,
        like: str | Iterable[str] = (),
        threads: int | None = None,
    ) -> list[Match]:
        """The best documents for each query in turn, best first.

        Args:
            queries: One text, or several. One with no word to go by finds nothing.
            top: How many documents to give for each.
            like: The names of documents that serve as further queries.
            threads: How many queries to rank at once. By default, one for each CPU.
        """
        texts, names = as_texts(queries, "queries"), as_texts(like, "like")
        check_top(top)
        asked = [*self.queries(texts), *map(self._like, names)]
        if empty := [query.label for query in asked if not query.has_words]:
            warn(
                f"left out {len(empty):,} of the queries, with no word to go by "
                f"(first: {empty[0]!r:.60})."
            )
        threads = min(threads or available_cpus(), max(len(asked), 1))
        found = parallel_map(lambda query: self._matches(query, int(top)), asked, threads)
        return [match for matches in found for match in matches]

    # The members below serve the rest of jetools, and are no part of the Python interface.

    @one_blas_thread()
    def queries(self, texts: list[str]) -> list[Query]:
        return list(map(self._query, texts, self._embedder.texts(texts)))

    def rank(self, query: Query, top: int, share: float = VECTOR_SHARE) -> tuple[Counts, Doubles]:
        """The rows and scores of the best documents. `share` is the vectors', beside BM25."""
        openings = self._openings if self._spelling_dim else None
        return rank(query, self._vectors, self._postings, openings, top, share)

    def _matches(self, query: Query, top: int) -> list[Match]:
        rows, scores = self.rank(query, top)
        cosines = self._vectors.cosines(query.vector, rows).clip(-1, 1).tolist()
        return [
            Match(query.label, self._names[row], cosine, row, self._opening(row), score)
            for row, cosine, score in zip(rows.tolist(), cosines, scores.tolist(), strict=True)
        ]

    def needs(self, queries: int, top: int) -> Needs:
        """The memory for so many `queries`. Any page of the file may become resident."""
        mapped = sum(array.nbytes for array in self._container.arrays.values())
        tables = IdTable.memory(len(self._words) + len(self._table)) + _HEAD_BYTES * len(
            self._words
        )
        matches = queries * (4 * self._rows.shape[1] + min(top, len(self)) * _MATCH_BYTES)
        candidates = 2 * min(max(top, CANDIDATES), len(self)) * _CANDIDATE_BYTES
        return Needs(
            f"searching {self.label}",
            fixed=mapped + tables + self._table.guess_bytes() + matches,
            per_thread=_DOCUMENT_BYTES * len(self) + candidates,
            most_threads=queries,
        )

    def facts(self) -> dict[str, Any]:
        """What `jetools info` shows."""
        return {
            "documents": len(self),
            "words": len(self._words),
            "stems": len(np.unique(self._stems)),
            "tokenizer": self.vocabulary.tokenizer,
            "dim": self._rows.shape[1],
            "sha256": self.digest,
            "options": self._container.field("options", dict),
        }

    def _check(self) -> None:
        weights = self._container.array("words.weights", np.float32, None)
        if not (self._count and self._words) or self._stems.max() >= len(self._words):
            raise corrupt(self.label, "it has no documents or words, or a stem is no word")
        if len(self._rows) > len(self._words) or not 0 <= self._spelling_dim <= MAX_SPELLING_DIM:
            raise corrupt(self.label, "its words' rows have the wrong shape")
        self._check_values(weights)

    def _check_values(self, values: Floats) -> None:
        if max(-values.min(initial=0), values.max(initial=0)) > _LARGEST_VALUE:
            raise corrupt(self.label, "a word's weight is impossible")

    @functools.cached_property
    def _embedder(self) -> Embedder:
        self._check_values(self._rows)  # only now, as reading them takes memory
        adapted = self._words[: len(self._rows)], self._rows
        settings = EmbedSettings(self._spelling_dim)
        embedder = Embedder(self._table, self.vocabulary, settings, adapted)
        if embedder.width != self._rows.shape[1]:
            raise corrupt(self.label, "its words' rows are not as wide as its model's")
        return embedder

    @functools.cached_property
    def _ids(self) -> IdTable:
        return IdTable(self._words, keep_unknown=True)

    @functools.cached_property
    def _heads(self) -> Heads:
        return Heads(self._words, self._stems)

    def _query(self, text: str, vector: Floats) -> Query:
        line, known = " ".join(text.split()), len(self._words)
        tokens = self.vocabulary.tokenization.separate_words(line.encode(errors="replace") + b"\n")
        ids, _ = self._ids.encode(tokens)
        unseen, _ = Words.renumbering(tokens, ids, known)
        stems = self._stems[ids[ids < known]].tolist()
        if len(unseen) and self._spelling_dim:
            heads = (self._heads.find(word) for word in unseen.strings(ids[ids >= known] - known))
            stems += [head for head in heads if head is not None]
        has_digit = Words.of([self._words[n] for n in ids[ids < known].tolist()]).folded().has_digit
        unusual = float((ids >= known).sum() + has_digit.sum()) / max(len(ids), 1)
        distinct, counts = np.unique(np.array(stems, np.int64), return_counts=True)
        return Query(text, line, vector, distinct, counts, unusual=unusual)

    def _like(self, name: str) -> Query:
        if len(rows := self._names.find(name)) > 1:
            raise JetoolsError(
                f"{self.label}: several documents are named {name!r}, so --like cannot pick one. "
                "Give an --id-field whose values are unique."
            )
        if not len(rows):
            raise JetoolsError(
                f"{self.label}: no document is named {name!r}. Check --like: the names there look "
                f"like {self._names[0]!r}."
            )
        row, vector = int(rows[0]), self._vectors.rows(rows)[0]
        return Query(name, self._opening(row), vector, *self._postings.of_document(row), row)

    def _opening(self, row: int) -> str:
        return self._openings.texts[row].removesuffix("\n")


def as_texts(given: str | Iterable[str], name: str) -> list[str]:
    """One string or several, as a list. `name` is the argument's, for the error."""
    texts = list(given) if np.iterable(given) and not isinstance(given, str | bytes) else [given]
    for text in texts:
        if not isinstance(text, str):
            raise UsageError(f"{name} takes a string or a list of strings, not {text!r:.40}.")
    return list(map(str, texts))


def check_top(top: object) -> None:
    if not isinstance(top, int | np.integer):
        raise UsageError(f"top is the number of results, as in top=10, not {top!r:.60}.")
    check_range("--top", int(top), 1, 2**31)
