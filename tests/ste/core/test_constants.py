import dataclasses

import pytest

from jetools.formats.container import Container
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import open_output
from jetools.ste.core.constants import InferenceConstants
from jetools.ste.core.spans import Spans
from jetools.ste.inference.inferencer import Inferencer
from tests.ste.conftest import load_ste

OTHER_VALUES = {"passage_tokens": 5}


def read(header):
    return InferenceConstants.read(Container("m.bin", "ste", header, {}))


def mixture(model):
    return Inferencer(model).mixtures(Spans.whole(range(0, len(model.vocabulary), 3))).tolist()


def test_the_constants_are_stored_and_the_size_of_passages_is_obeyed(model, tmp_path):
    constants = dataclasses.replace(model.constants, **OTHER_VALUES)
    with open_output(tmp_path / "other.bin", []) as output:
        dataclasses.replace(model, constants=constants).write(output)
    loaded = load_ste(tmp_path / "other.bin")
    assert loaded.constants == constants
    assert mixture(loaded) != mixture(model)


@pytest.mark.parametrize("bad", [-1, 8.0, True, "8", None, float("nan"), 10**30])
def test_a_bad_constant_is_refused_by_name(bad):
    with pytest.raises(JetoolsError, match=r"m\.bin.*inference\.passage_tokens is not a whole"):
        read({"inference": OTHER_VALUES | {"passage_tokens": bad}})


def test_constants_that_are_no_table_are_refused():
    with pytest.raises(JetoolsError, match="inference"):
        read({"inference": []})
