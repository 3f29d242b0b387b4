import itertools
import shutil

import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.evaluation.settings import OutlierTask
from jetools.runtime.errors import JetoolsError


def at(degrees):
    return [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]


@pytest.mark.parametrize("packed", [False, True])
def test_accuracy_and_opp_on_paper(tmp_path, table_model, packed):
    # The members lie at 0, 10 and 60 degrees. At 180 the outlier is farthest from the rest: 3 of 3.
    # At -20 it is closer to them than the member at 60 is, and no other: 2 of 3. At 20 it is
    # the most central: 0 of 3. The phrase's two words would put it at 180.
    angles = {"a": 0, "b": 10, "new_york": 60, "new": 170, "york": 190, "edge": -20, "inside": 20}
    (tmp_path / "groups").mkdir()
    group = "A\nb\nNew_York\nunknown\n\nyork_,_new\nedge\ninside\nabsent\n"
    (tmp_path / "groups" / "g.txt").write_text(group)
    data = tmp_path / "groups"
    if packed:
        data = shutil.make_archive(tmp_path / "packed", "gztar", data)
    model = table_model({word: at(angle) for word, angle in angles.items()})
    accuracy, opp = evaluate(OutlierTask(), model, data)
    assert (accuracy.metric, accuracy.value, accuracy.covered) == ("accuracy", 1 / 3, 3)
    assert (opp.metric, opp.value, opp.total) == ("opp", pytest.approx(5 / 9), 4)


def test_positions_follow_the_papers_compactness(tmp_path, table_model):
    generator = np.random.default_rng(0)
    model = table_model({f"w{i}": generator.normal(size=3) for i in range(16)})
    members, outliers = model.words[:8], model.words[8:]
    (tmp_path / "g").write_text("\n".join([*members, "", *outliers]))

    def compactness(words):
        return np.mean([model.similarity(*pair) for pair in itertools.combinations(words, 2)])

    below = [
        compactness({*members, outlier} - {member}) < compactness(members)
        for outlier in outliers
        for member in members
    ]
    assert evaluate(OutlierTask(), model, tmp_path)[1].value == pytest.approx(np.mean(below))


@pytest.mark.parametrize(("text", "problem"), [("a\nb\n", "blank line"), ("a\n\nb\n\nc", "line 5")])
def test_a_group_needs_exactly_two_lists(tmp_path, table_model, text, problem):
    (tmp_path / "g").write_text(text)
    with pytest.raises(JetoolsError, match=problem):
        evaluate(OutlierTask(), table_model({"a": [1, 0]}), tmp_path / "g")
