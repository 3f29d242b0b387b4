import pickle
from pathlib import Path

import numpy as np
import pytest

import jetools
from jetools.formats.container import load_container, write_container
from jetools.runtime.io.outputs import open_output
from jetools.vectors.table import WordVectors
from tests.vectors.subwords.planted import cosines, language

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1"


def test_one_lookup_gives_the_vectors_and_says_which_words_were_known(table_model):
    found = table_model({"a": [1, 2], "b": [3, 4]}).vectors_for(["b", "missing", "A"])
    assert found.vectors.tolist() == [[3, 4], [0, 0], [1, 2]]
    assert found.known.tolist() == [True, False, True]


def test_a_text_its_tokens_and_a_corpus_of_it_get_the_same_topics():
    model, tokens = jetools.load(RELEASED / "ste.bin"), ["The", "Crew", "nets", "FISH,"]
    in_corpus = next(jetools.infer(model, [tokens])).topics
    assert not np.allclose(in_corpus, model.infer(""))
    assert (
        model.infer(tokens).tolist() == model.infer(" ".join(tokens)).tolist() == in_corpus.tolist()
    )


@pytest.mark.parametrize("name", ["vocab", "wemap", "ste"])
def test_an_unknown_tokenizer_is_refused_wherever_a_file_is_loaded(tmp_path, name):
    _, kind, header, arrays = vars(load_container(RELEASED / f"{name}.bin")).values()
    header["vocabulary"]["tokenizer"] = "later"
    with open_output(tmp_path / "file") as output:
        write_container(output, kind, header, arrays)
    for load in {"vocab": [jetools.info], "wemap": [jetools.load], "ste": [jetools.topics]}[name]:
        with pytest.raises(jetools.JetoolsError, match="the tokenizer 'later'"):
            load(tmp_path / "file")


@pytest.mark.parametrize("name", ["wemap", "ste"])
def test_a_model_pickles_before_and_after_use(name):
    model = jetools.load(RELEASED / f"{name}.bin", side="context")

    def use(one):
        topics = (
            (one.infer("nets fish").tolist(), one.senses("fish")[0].neighbors) if one.ste else ()
        )
        return (
            one.neighbors("FISH"),
            one.vectors_for(["fishy"], guess=True).vectors.tolist(),
            topics,
        )

    before = pickle.dumps(model)
    expected = use(model)
    assert use(pickle.loads(before)) == use(pickle.loads(pickle.dumps(model))) == expected


def test_a_model_reopens_with_another_side(table_model):
    model = jetools.load(RELEASED / "wemap.bin")
    reopened = model.reopened(jetools.ModelOptions(side="context"))
    np.testing.assert_array_equal(reopened.vectors, model.trained.context_rows)
    assert not np.allclose(reopened.vectors, model.vectors)
    assert reopened.reopened(jetools.ModelOptions()) is reopened
    with pytest.raises(jetools.UsageError, match="only one vector a word"):
        table_model({"a": [1, 2]}).reopened(jetools.ModelOptions(side="word"))


def test_vector_guesses_while_indexing_means_the_vocabulary():
    words, _, vectors, truth = language()
    model = pickle.loads(pickle.dumps(jetools.Model(WordVectors(words[1:], vectors[1:]), "glove")))
    assert cosines(model.vector(words[0]), truth[0]) > 0.6
    assert model.vector(words[1]).tolist() == vectors[1].tolist()
    assert words[0] not in model
    with pytest.raises(KeyError):
        model[words[0]]
    with pytest.raises(KeyError, match="no guess"):
        model.vector("ψψψ")
