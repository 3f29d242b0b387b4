"""`jetools embed` as a scikit-learn transformer. It needs the `eval` extra."""

import os
from collections.abc import Iterable, Mapping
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

    It learns nothing from the texts, so `fit` only loads the model, and `transform` works without
    it. Once fitted, it pickles with the model inside, and does not need the file again.

    Args:
        model: A model, or its path.
        spelling_dim: The columns for spelling: by default 200, or none for ids or Model2Vec.
        tokenizer: How to split text for another tool's vectors.
        threads: By default, the CPUs allowed.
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
        """Loads the model. `X` and `y` are not looked at."""
        self.model_ = self._open()
        self._embedder: Embedder | None = self._made_from(self.model_)
        return self

    @one_blas_thread()
    def transform(self, X: Iterable[Text]) -> Floats:
        """`X` has a string or a list of tokens for each document, or is a table of one column."""
        if isinstance(X, str | bytes | Mapping) or not np.iterable(X):
            raise UsageError(f"transform takes a list of texts, not {X!r:.40}.")
        if len(getattr(X, "shape", [])) == 2:
            if (columns := np.asarray(X)).shape[1] != 1:
                raise UsageError(f"transform takes one column of texts, not {columns.shape[1]}.")
            X = columns[:, 0]
        return self._current().texts(X, self._resources().threads)

    def get_feature_names_out(self, input_features: Any = None) -> AnyArray:
        embedder = self._current()
        meanings = [f"meaning{n}" for n in range(embedder.dim)]
        spellings = [f"spelling{n}" for n in range(embedder.width - embedder.dim)]
        return np.array(meanings + spellings, object)

    def set_params(self, **params: Any) -> "TextEmbedder":
        """The next `transform` follows the new values, with or without a `fit` before it."""
        super().set_params(**params)
        if params.keys() & {"model", "tokenizer"}:
            self.__dict__.pop("model_", None)
        if params.keys() - {"threads"}:
            self.__dict__.pop("_embedder", None)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.transformer_tags.preserves_dtype = False, []
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> "TextEmbedder":
        """Clones share a loaded model, where scikit-learn would copy it for each fold."""
        clone = type(self)(**self.get_params(deep=False))
        if output := getattr(self, "_sklearn_output_config", None):
            clone._sklearn_output_config = dict(output)
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Without the native tables, which are made again at the first use."""
        return {**super().__getstate__(), "_embedder": None}

    def _open(self) -> Model:
        if not isinstance(self.model, Model | str | os.PathLike):
            raise UsageError(f"model must be a jetools.Model or a path, not {self.model!r:.40}.")
        return open_model(self.model, ModelOptions(tokenizer=self.tokenizer), self._resources())

    def _made_from(self, model: Model) -> Embedder:
        return Embedder(model.table, model.vocabulary, EmbedSettings(self.spelling_dim))

    def _current(self) -> Embedder:
        if (embedder := getattr(self, "_embedder", None)) is None:
            model = self.model_ if hasattr(self, "model_") else self._open()
            embedder = self._embedder = self._made_from(model)
        return embedder

    def _resources(self) -> Resources:
        return Resources() if self.threads is None else Resources(self.threads)
