import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

import jetools

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1"


@pytest.mark.parametrize("kind", ["wemap", "ste"])
def test_a_model_is_saved_over_the_file_that_it_came_from(tmp_path, kind):
    path = shutil.copy(RELEASED / f"{kind}.bin", tmp_path)
    model = jetools.load(path)
    model.save(path)
    expected = jetools.load(RELEASED / f"{kind}.bin")
    for saved in model, jetools.load(path):
        assert (saved.kind, saved.words) == (kind, expected.words)
        assert np.array_equal(saved.vectors, expected.vectors)


@pytest.mark.parametrize(("name", "opener"), [("v.vec", open), ("v.vec.gz", gzip.open)])
def test_a_name_in_vec_gets_the_text_of_word2vec(tmp_path, name, opener):
    model = jetools.load(RELEASED / "ste.bin")
    model.save(tmp_path / name)
    with opener(tmp_path / name, "rt") as lines:
        header, *rows = map(str.split, lines)
    assert tuple(map(int, header)) == model.vectors.shape
    assert [row[0] for row in rows] == model.words
    assert np.array_equal(np.array([row[1:] for row in rows], np.float32), model.vectors)


def test_the_vectors_of_another_tool_are_saved_only_as_text(tmp_path, table_model):
    model = table_model({"a": [1, 2], "b": [3, 4]})
    with pytest.raises(jetools.UsageError, match=r"End the name in \.vec"):
        model.save(tmp_path / "m.bin")
    assert not list(tmp_path.iterdir())
    model.save(tmp_path / "m.vec")
    assert jetools.load(tmp_path / "m.vec")["b"].tolist() == [3, 4]
