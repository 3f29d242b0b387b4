import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.evaluation.settings import ClassifyTask, NerTask
from jetools.runtime.resources import Resources
from tests.evaluation.downstream_data import (
    labelled_lines,
    planted_model,
    tagged_lines,
    values,
    write_files,
)

pytestmark = pytest.mark.full
ONE_THREAD = Resources(threads=1)


def test_the_cnn_classifies_unseen_words_and_repeats_itself(tmp_path):
    write_files(
        tmp_path, {"train": labelled_lines(400, 0), "test": labelled_lines(60, 1) + "city\t"}
    )
    task = ClassifyTask(probe="neural", epochs=5, baseline=False)
    informed, blind, again = (
        values(evaluate(task, planted_model(knows), tmp_path, resources=ONE_THREAD))
        for knows in (True, False, False)
    )
    assert informed["accuracy"] > 0.9 > 0.6 > blind["accuracy"]
    assert blind == again


def test_the_lstm_tags_unseen_names_only_with_vectors(tmp_path):
    write_files(tmp_path, {"train": tagged_lines(400, 0), "test": tagged_lines(50, 1)})
    task = NerTask(probe="neural", epochs=6)
    scores = evaluate(task, planted_model(), tmp_path, resources=ONE_THREAD)
    assert values(scores)["f1"] > 0.8 > 0.6 > values(scores, "no-vectors")["f1"]


@pytest.mark.parametrize("kind", ["cnn", "lstm"])
def test_padding_changes_no_result(kind):
    from jetools.evaluation.probes.neural import entity_lstm, fitting, text_cnn

    model = planted_model()
    with fitting.seeded(0, 1):
        if kind == "cnn":
            network = text_cnn.TextCnn(model.vectors, 3)
        else:
            embedding = fitting.frozen_embedding(model.vectors)
            network = entity_lstm.EntityLstm(model.words, embedding, np.arange(len(model)) + 1, 3)
    network.eval()
    short, long = np.array([5, 50, 90]), np.arange(1, 12)
    alone, beside = (network(fitting.padded(rows))[0, :3] for rows in ([short], [short, long]))
    assert alone.detach().numpy() == pytest.approx(beside.detach().numpy(), abs=1e-5)
