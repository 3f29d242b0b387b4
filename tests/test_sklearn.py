import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks, get_tags
from sklearn.utils.validation import check_is_fitted

from jetools.runtime.errors import UsageError
from jetools.sklearn import TextEmbedder
from tests.text_search.planted import DIM, WORDS, planted, texts
from tests.wemap.synthetic import write_wemap


def test_a_tuned_pipeline_pickles_and_outlives_the_models_file(tmp_path):
    write_wemap(path := tmp_path / "model.bin", planted().trained)
    pipeline = Pipeline([("embed", TextEmbedder(path)), ("classify", KNeighborsClassifier(1))])
    tuned = GridSearchCV(pipeline, {"embed__spelling_dim": [0, 50]}, cv=2)
    stored = pickle.dumps(tuned.fit(WORDS[:60], np.arange(60) % 3))
    path.unlink()
    assert pickle.loads(stored).score(WORDS[60:], np.arange(90) % 3) == 1


def test_rows_are_the_models_and_clones_share_it():
    model, documents = planted(), texts(10)
    assert clone(TextEmbedder(model)).model is model
    columns = ColumnTransformer([("text", TextEmbedder(model), [1])])
    table = np.array([["other", text] for text in documents], object)
    assert np.array_equal(columns.fit_transform(table), model.embed(documents))
    assert len(columns.get_feature_names_out()) == DIM + 200
    for wrong in ("one text", table, {"text": documents}, None):
        with pytest.raises(UsageError, match="transform takes"):
            TextEmbedder(model).fit_transform(wrong)


# For a transformer of texts, `check_estimator` runs nothing. These checks need no numeric data to
# be transformed.
CHECKS = """estimator_cloneable estimator_tags_renamed valid_tag_types estimator_repr mixin_order
no_attributes_set_in_init do_not_raise_errors_in_init_or_set_params get_params_invariance set_params
estimators_overwrite_params dont_overwrite_parameters estimators_fit_returns_self
readonly_memmap_input parameters_default_constructible"""


@pytest.mark.parametrize("check", CHECKS.split())
def test_the_checks_of_scikit_learn(check, tmp_path):
    write_wemap(path := tmp_path / "model.bin", planted().trained)
    getattr(estimator_checks, f"check_{check}")("TextEmbedder", TextEmbedder(str(path)))


def test_it_keeps_no_state_but_follows_its_parameters():
    embedder, documents = TextEmbedder(planted()), texts(5)
    tags = get_tags(embedder)
    assert tags.input_tags.string and not (tags.input_tags.two_d_array or tags.requires_fit)
    check_is_fitted(embedder)
    rows = embedder.transform(documents)
    assert not [name for name in vars(embedder) if name.endswith("_")]
    state = dict(vars(embedder.fit(documents)))
    assert np.array_equal(embedder.transform(documents[::-1]), rows[::-1])
    assert vars(embedder) == state
    assert embedder.set_params(spelling_dim=3).transform(documents).shape == (5, DIM + 3)
    other = planted(seed=1)
    embedder.set_params(model=other, spelling_dim=None).set_output(transform="pandas")
    assert np.array_equal(embedder.transform(documents), other.embed(documents))


def test_only_the_transformer_needs_scikit_learn():
    program = "import sys; sys.modules['sklearn'] = None; from jetools import *; print('fine')"
    command = [sys.executable, "-c", f"{program}; import jetools.sklearn"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "fine\n"
    assert "from the 'eval' extra" in done.stderr
