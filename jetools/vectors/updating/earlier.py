"""The model that training starts from, and its words matched to the new vocabulary."""

import dataclasses
import functools

import numpy as np
from numpy.typing import NDArray

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING, WordVectors

# If the earlier model knows a smaller share of the new text's tokens, the two were probably cut
# by different rules, or are in different languages.
USUAL_COVERAGE = 0.5


@dataclasses.dataclass(frozen=True, eq=False)
class EarlierModel:
    """`table` has the vectors that its users see, and `evidence` the tokens behind each.

    `trained` is the WeMAP or STE model, or None for another tool's vectors, whose counts and
    tokenizer are only estimates. `digest` is the SHA-256 of the file, once decompressed.
    """

    label: str
    kind: str
    digest: str
    vocabulary: Vocabulary
    table: WordVectors
    evidence: Doubles
    trained: object | None = None

    @property
    def vectors(self) -> Floats:
        return self.table.vectors

    @property
    def is_pretrained(self) -> bool:
        """Whether it is a Model2Vec folder. Its pieces serve any word, so none need be kept."""
        return self.trained is None and self.table.pretrained is not None

    def origin(self) -> Header:
        """What the new model records of this one."""
        return {"kind": self.kind, "sha256": self.digest, "words": len(self.vocabulary)}

    def check_dim(self, dim: int) -> None:
        if dim != self.table.dim:
            raise UsageError(
                f"{self.label}: its vectors have {counted(self.table.dim, 'dimension')}, but "
                f"--dim is {dim}. Give --dim {self.table.dim}."
            )

    def check_tokenizer(self, rules: str) -> None:
        theirs = self.vocabulary.tokenizer
        if self.trained is not None and rules != theirs:
            raise UsageError(
                f"{self.label}: it was trained with --tokenizer {theirs}, but the new vocabulary "
                f"has --tokenizer {rules}. Leave out --vocab, or make it with `jetools vocab "
                f"--extend {self.label}`."
            )

    def match(self, vocabulary: Vocabulary, resources: Resources) -> "Match":
        """Refuses a vocabulary that cannot go with this model, and says how many words match."""
        self.check_tokenizer(vocabulary.tokenizer)
        if self.trained is None:  # the case of another tool's words may differ from ours
            old_ids = self.table.find_all(vocabulary.words)
        else:
            ids = self.vocabulary.ids
            old_ids = np.fromiter((ids.get(word, MISSING) for word in vocabulary.words), np.int64)
        counts = vocabulary.counts
        if vocabulary.options.get("extends") == self.vocabulary.digest():
            counts = counts.copy()
            counts[: len(self.vocabulary)] -= self.vocabulary.counts
            counts = np.maximum(counts, 0)
        match = Match(self, vocabulary, old_ids, counts)
        match.describe()
        if not match.known.all():
            self.table.prepare_guesses(resources)
        return match


@dataclasses.dataclass(frozen=True, eq=False)
class Match:
    """Arrays here go by the ids of the new `vocabulary`. A new word's old id is MISSING.

    `new_counts` are of the new text alone. A trainer that has counted that text replaces them.
    """

    earlier: EarlierModel
    vocabulary: Vocabulary
    old_ids: Counts
    new_counts: AnyArray

    @functools.cached_property
    def known(self) -> NDArray[np.bool_]:
        return np.asarray(self.old_ids != MISSING)

    @functools.cached_property
    def old_evidence(self) -> Doubles:
        """The tokens behind each word's old vector; 0 for a new word."""
        return np.where(self.known, self.earlier.evidence[self.old_ids], 0.0)

    def evidence(self, anchor: float) -> Floats:
        """The tokens behind each new vector. An anchor under 1 discounts the old ones."""
        return np.asarray(min(anchor, 1) * self.old_evidence + self.new_counts, np.float32)

    def vectors(self, ids: Counts, table: WordVectors | None = None) -> Floats:
        """These words' old vectors, and for new words a guess from their spelling, or zeros.

        `table` has other rows for the old words than their finished vectors.
        """
        table = self.earlier.table if table is None else table
        rows, new = table.vectors[self.old_ids[ids]], ~self.known[ids]
        if new.any():
            rows[new] = table.guess([self.vocabulary.words[word] for word in ids[new].tolist()])
        return rows

    def describe(self) -> None:
        label, shared = self.earlier.label, int(self.known.sum())
        if self.earlier.is_pretrained:
            note(f"starting from {label}: {shared:,} of the words are whole pieces of it")
            return
        if not shared:
            raise JetoolsError(
                f"{label}: it has none of the new vocabulary's words. Check the path, and that "
                "both have the same language and --tokenizer."
            )
        new = counted(len(self.vocabulary) - shared, "word")
        coverage = self.new_counts[self.known].sum() / max(self.new_counts.sum(), 1)
        note(f"starting from {label}: it has {counted(shared, 'word')}, and lacks {new}")
        if coverage < USUAL_COVERAGE and self.new_counts.any():
            warn(
                f"{label} knows only {coverage:.0%} of the new text's tokens. Check that both "
                "have the same language and --tokenizer."
            )
        if (dropped := len(self.earlier.vocabulary) - shared) > 0:
            note(f"the new vocabulary leaves out {counted(dropped, 'word')} of {label}")
