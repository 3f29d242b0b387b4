import numpy as np
import pytest

import jetools as library
from jetools.evaluation.settings import SensesTask
from jetools.evaluation.tasks.senses import adjusted_rand
from tests.ste import planted
from tests.ste.conftest import folder  # noqa: F401


def test_the_index_is_scikit_learns_on_repeated_items():
    metrics = pytest.importorskip("sklearn.metrics")
    random = np.random.default_rng(0)
    labels, weights = random.integers(3, size=(40, 2)), random.integers(4, size=(5, 40))
    labels[:20, 1] = labels[:20, 0]
    expected = [metrics.adjusted_rand_score(*labels.repeat(row, axis=0).T) for row in weights]
    np.testing.assert_allclose(adjusted_rand(labels, weights.astype(float)), expected)


def test_planted_senses_score_one_and_an_unsplit_word_zero(folder, tmp_path):  # noqa: F811
    random, lines, labels = np.random.default_rng(1), [], []
    for topic in [0, 1] * 15:
        tokens = [*planted.document(topic, random, 3), *planted.COMPANIONS[topic]]
        for word in "Bank", "river", "unheard":
            lines.append(f"{len(tokens)}\t{' '.join([*tokens, word])}\n")
            labels.append(f"sense {topic}\n")
    (tmp_path / "a.data.txt").write_text("".join(lines))
    (tmp_path / "a.gold.txt").write_text("".join(labels))
    scores = library.evaluate(SensesTask(), folder / "ste.bin", tmp_path)
    found = {score.labels.get("word"): (score.value, score.covered) for score in scores}
    assert (found[None], found["bank"], found["river"]) == ((0.5, 2), (1, 30), (0, 30))
    assert "unheard" not in found
    (tmp_path / "a.data.txt").write_text("".join(["99\ttoo short\n", *lines[1:]]))
    with pytest.raises(library.JetoolsError, match="line 1: position 99 is past the end"):
        library.evaluate(SensesTask(), folder / "ste.bin", tmp_path)
