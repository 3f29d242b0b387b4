"""`jetools embed` as a scikit-learn transformer. It needs the `eval` extra."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from jetools.api.embed import open_model
from jetools.models import Model
from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.blas import one_blas_thread
from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.text_search.embedder import Embedder, Text
from jetools.text_search.settings import EmbedSettings
from jetools.vectors.settings import ModelOptions

_base: Any = import_extra("sklearn.base", "eval")


class TextEmbedder(_base.TransformerMixin, _base.BaseEstimator):  # type: ignore[misc]
    """Turns texts into the rows of `jetools embed`, in the place of a TfidfVectorizer.

    `model` is a Model or its path. `fit` loads it and learns nothing from the texts. A fitted
    transformer pickles with the model inside, so it does not need the file again.

    `spelling_dim` is the number of columns for spelling: by default 200, or none for ids.
    `tokenizer` splits text for another tool's vectors, and `threads` defaults to the CPUs allowed.
    """

    def __init__(
        self,
        model: Model | Location,
        *,
        spelling_dim: int | None = None,
        tokenizer: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.model, self.spelling_dim = model, spelling_dim
        self.tokenizer, self.threads = tokenizer, threads

    @one_blas_thread()
    def fit(self, X: Any = None, y: Any = None) -> "TextEmbedder":
        if not isinstance(self.model, Model | str | os.PathLike):
            raise UsageError(f"model must be a jetools.Model or a path, not {self.model!r:.40}.")
        self.settings_ = EmbedSettings(self.spelling_dim)
        loading = ModelOptions(tokenizer=self.tokenizer)
        self.model_ = open_model(self.model, loading, self._resources())
        self._embedder: Embedder | None = None
        return self

    @one_blas_thread()
    def transform(self, X: Iterable[Text]) -> Floats:
        """`X` has a string or a list of tokens for each document, or is a table of one column."""
        if isinstance(X, str):
            raise UsageError("transform takes a list of texts, not one string.")
        if len(getattr(X, "shape", [])) == 2:
            if (columns := np.asarray(X)).shape[1] != 1:
                raise UsageError(f"transform takes one column of texts, not {columns.shape[1]}.")
            X = columns[:, 0]
        return self._fitted().texts(X, self._resources().threads)

    def get_feature_names_out(self, input_features: Any = None) -> AnyArray:
        embedder = self._fitted()
        meanings = [f"meaning{n}" for n in range(embedder.dim)]
        spellings = [f"spelling{n}" for n in range(embedder.width - embedder.dim)]
        return np.array(meanings + spellings, object)

    def __sklearn_clone__(self) -> "TextEmbedder":
        """Clones share a loaded model, where scikit-learn would copy it for each fold."""
        clone = type(self)(**self.get_params(deep=False))
        if output := getattr(self, "_sklearn_output_config", None):
            clone._sklearn_output_config = dict(output)
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Without the native tables, which are made again at the first use."""
        return {**super().__getstate__(), "_embedder": None}

    def _fitted(self) -> Embedder:
        if not hasattr(self, "model_"):
            self.fit()
        if self._embedder is None:
            self._embedder = Embedder(self.model_.table, self.model_.vocabulary, self.settings_)
        return self._embedder

    def _resources(self) -> Resources:
        return Resources() if self.threads is None else Resources(self.threads)
