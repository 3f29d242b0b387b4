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
    for wrong in ("one text", table):
        with pytest.raises(UsageError, match="transform takes"):
            TextEmbedder(model).fit_transform(wrong)


def test_only_the_transformer_needs_scikit_learn():
    program = "import sys; sys.modules['sklearn'] = None; from jetools import *; print('fine')"
    command = [sys.executable, "-c", f"{program}; import jetools.sklearn"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "fine\n"
    assert "from the 'eval' extra" in done.stderr
