import dataclasses

import numpy as np
import pytest

from jetools.formats.container import Container
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import open_output
from jetools.senses.drift import DriftFreeSenses
from jetools.senses.word_senses import senses_of_words
from jetools.ste.core.constants import VALUES_IF_ABSENT, InferenceConstants
from jetools.ste.core.spans import Spans
from jetools.ste.inference.document_vectors import DocumentVectors
from jetools.ste.inference.inferencer import Inferencer
from tests.ste.conftest import load_ste

OTHER_VALUES = {
    "map_sharpness": 1,
    "fold_in_topics": 1,
    "fold_in_paired_topics": 1,
    "fold_in_iterations": 2,
    "fold_in_iterations_without_map": 2,
    "fewest_windows": 200,
    "most_windows": 4,
    "flattening_tokens": 100,
    "token_topics": 1,
    "token_prune": 1,
    "min_sense_share": 0.9,
    "sense_reference_words": 4,
    "sense_neighbors": 1,
    "same_sense_cosine": -1,
    "sum_min_share": 0.2,
    "sum_variance_floor": 1,
    "drift_residual_weight": 0.1,
    "drift_ridge": 1000,
    "drift_half_count": 1,
    "passage_tokens": 5,
    "profile_weight": 0,
    "expected_negatives": 0,
}


def read(header):
    return InferenceConstants.read(Container("m.bin", "ste", header, {}))


def results(model):
    """Something of everything that the constants shape."""
    inferencer, spans = Inferencer(model), Spans.whole(range(0, len(model.vocabulary), 3))
    senses = senses_of_words(model, np.arange(len(model.vocabulary)))
    return (
        inferencer.mixtures(spans).tolist(),
        [DocumentVectors(inferencer, kind)(spans).tolist() for kind in ("mean", "per-topic")],
        [[sense.topics for sense in of_word] for of_word in senses],
        DriftFreeSenses(model)(0).tolist(),
    )


@pytest.mark.parametrize("name", [field.name for field in dataclasses.fields(InferenceConstants)])
def test_each_constant_is_stored_and_obeyed(model, tmp_path, name):
    if name == "fold_in_paired_topics":
        settings = dataclasses.replace(model.settings, same_topic=0.0)
        model = dataclasses.replace(model, settings=settings)
    if name == "fold_in_iterations_without_map":
        no_map = dataclasses.replace(model.topic_map, centroids=0 * model.topic_map.centroids)
        model = dataclasses.replace(model, topic_map=no_map)
    model = dataclasses.replace(model, inventory=None)  # stored senses need no constants
    sampled = {"expected_negatives": 0} if name == "fewest_windows" else {}
    model = dataclasses.replace(model, constants=dataclasses.replace(model.constants, **sampled))
    constants = dataclasses.replace(model.constants, **{name: OTHER_VALUES[name]})
    with open_output(tmp_path / "other.bin", []) as output:
        dataclasses.replace(model, constants=constants).write(output)
    loaded = load_ste(tmp_path / "other.bin")
    assert loaded.constants == constants
    assert results(loaded) != results(model)


def test_absent_constants_come_from_the_table_and_not_from_the_defaults(monkeypatch):
    monkeypatch.setitem(VALUES_IF_ABSENT, "token_topics", 3)
    assert dataclasses.asdict(read({})) == VALUES_IF_ABSENT
    assert read({"inference": {"drift_ridge": 2}}) == InferenceConstants(
        **VALUES_IF_ABSENT | {"drift_ridge": 2}
    )


@pytest.mark.parametrize("bad", [0, 8.0, True, "8", None, float("nan"), 10**30])
def test_a_bad_constant_is_refused_by_name(bad):
    with pytest.raises(JetoolsError, match=r"m\.bin.*inference\.token_topics is not a whole"):
        read({"inference": {"token_topics": bad}})


def test_constants_that_are_no_table_are_refused():
    with pytest.raises(JetoolsError, match="inference is not a table"):
        read({"inference": []})
