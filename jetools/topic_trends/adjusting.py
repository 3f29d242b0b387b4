"""Groups' shares as they would be if all groups were alike in some other fields."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import Counts, Doubles
from jetools.runtime.errors import JetoolsError
from jetools.runtime.threads import spans
from jetools.topic_trends.groups import LEFT_OUT, Grouping
from jetools.topic_trends.rows import reference_group
from jetools.topic_trends.shares import NORMAL_QUANTILE
from jetools.topic_trends.store import DocumentStore

# The time for each document grows with the square of the number of terms.
MAX_TERMS = 500
DOCUMENTS_AT_ONCE = 2048


@dataclasses.dataclass(frozen=True)
class Covariate:
    """A field's groups, of which each gets a term; or each document's number, which is one term."""

    field: str
    values: Grouping | Doubles

    @property
    def missing(self) -> NDArray[np.bool_]:
        values = self.values
        return values.of_document == LEFT_OUT if isinstance(values, Grouping) else np.isnan(values)


@dataclasses.dataclass(frozen=True)
class Adjusted:
    """As `GroupShares`. An effect is a group's share less the reference group's."""

    means: Doubles
    lows: Doubles
    highs: Doubles
    effects: Doubles
    effect_errors: Doubles


def adjusting_memory(columns: int) -> int:
    return 8 * 8 * (DOCUMENTS_AT_ONCE + MAX_TERMS) * (MAX_TERMS + columns)


def adjusted_shares(
    store: DocumentStore, grouping: Grouping, covariates: Sequence[Covariate]
) -> Adjusted:
    """Least squares of the documents' shares on their group and `covariates`, with HC3 errors.

    The covariates' terms are centred, so a group's coefficient is its mean prediction for all
    documents. Each document of `grouping` must have a value in every covariate.
    """
    design, count = _Design(grouping, covariates), len(grouping.groups)
    reference = reference_group(grouping.sizes.tolist())
    gram, products = np.zeros((design.width,) * 2), np.zeros((design.width, store.columns))
    for terms, shares in design.blocks(store):
        gram += terms.T @ terms
        products += terms.T @ shares
    if np.linalg.matrix_rank(gram, hermitian=True, tol=1e-9 * design.total) < design.width:
        raise JetoolsError(
            f"the effect of {grouping.field!r} cannot be told apart from that of {design.fields}, "
            "as one decides the other. Adjust for another field, or give a wider --bin."
        )
    inverse = np.linalg.inv(gram)
    coefficients = inverse @ products
    variances, effect_variances = np.zeros((2, count, store.columns))
    for terms, shares in design.blocks(store):
        influences = terms @ inverse
        leverages = np.einsum("dt,dt->d", influences, terms)[:, None]
        squares = np.square((shares - terms @ coefficients) / np.maximum(1 - leverages, 1e-6))
        variances += np.square(influences[:, :count]).T @ squares
        effect_variances += (
            np.square(influences[:, :count] - influences[:, [reference]]).T @ squares
        )
    # The covariates' means are a sample's too.
    slopes = coefficients[count:]
    variances += (slopes * (gram[count:, count:] @ slopes)).sum(axis=0) / design.total**2
    means = np.clip(coefficients[:count], 0, 1)
    effects = coefficients[:count] - coefficients[reference]
    return Adjusted(means, *_wilson(means, variances), effects, np.sqrt(effect_variances))


class _Design:
    """The terms of the regression: one for each group, and then the covariates'."""

    def __init__(self, grouping: Grouping, covariates: Sequence[Covariate]) -> None:
        self._groups, self._count = grouping.of_document, len(grouping.groups)
        self.fields = " and ".join(repr(one.field) for one in covariates)
        kept = self._groups != LEFT_OUT
        self.total, self.width = int(kept.sum()), self._count
        # For each covariate: a table of terms, and each document's row of it.
        self._tables: list[tuple[Doubles, Counts]] = []
        for values in (covariate.values for covariate in covariates):
            if isinstance(values, Grouping):
                values = values.without(~kept)
                self._widen(len(values.groups) - 1, grouping.field)
                table = np.eye(len(values.groups))[:, 1:] - values.sizes[1:] / self.total
                self._tables.append((table, values.of_document))
            else:
                self._widen(1, grouping.field)
                scaled = (values - values[kept].mean()) / (values[kept].std() or 1)
                self._tables.append((scaled[:, None], np.arange(len(scaled))))

    def blocks(self, store: DocumentStore) -> Iterator[tuple[Doubles, Doubles]]:
        """The terms and the shares of a few documents at a time."""
        ones = np.eye(self._count)
        for documents, shares in store.shares():
            kept = np.flatnonzero(self._groups[documents] != LEFT_OUT)
            for part in spans(len(kept), DOCUMENTS_AT_ONCE):
                numbers = documents.start + kept[part]
                terms = [table[rows[numbers]] for table, rows in self._tables]
                observed = shares[kept[part]].astype(np.float64)
                yield np.hstack([ones[self._groups[numbers]], *terms]), observed

    def _widen(self, terms: int, field: str) -> None:
        self.width += terms
        if self.width > MAX_TERMS:
            raise JetoolsError(
                f"{field!r} and {self.fields} have over {MAX_TERMS} groups in all, which is too "
                "many to adjust. Give a wider --bin, or choose other fields."
            )


def _wilson(means: Doubles, variances: Doubles) -> tuple[Doubles, Doubles]:
    """Wilson's interval, for as many tosses of a coin as give these variances.

    Unlike a symmetric one, it keeps its level near 0. Very near, the variance is not a coin's.
    """
    margins = NORMAL_QUANTILE * np.sqrt(variances)
    ratios = np.square(margins) / np.maximum(means * (1 - means), margins + 1e-12)
    centres = (means + ratios / 2) / (1 + ratios)
    halves = np.sqrt(np.square(margins) + np.square(ratios) / 4) / (1 + ratios)
    return np.clip(centres - halves, 0, means), np.clip(centres + halves, means, 1)
