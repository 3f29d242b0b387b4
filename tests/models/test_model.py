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


def test_several_words_give_a_matrix_and_an_integer_is_its_token(table_model):
    model = table_model({"7": [1, 0], "1": [1, 1], "0": [0, 1]})
    assert model[["0", "7"]].tolist() == model[np.array([0, 7])].tolist() == [[0, 1], [1, 0]]
    assert model[1].tolist() == model.vector(np.int32(1)).tolist() == [1, 1]
    assert (model[["1"]].shape, model[[]].shape) == ((1, 2), (0, 2))
    assert (7 in model, 2 in model, True in model, [7] in model) == (True, False, False, False)
    assert model.neighbors(7) == model.neighbors("7") == next(jetools.neighbors(model, 7)).neighbors
    assert model.similarity(7, 0) == 0
    with pytest.raises(jetools.UnknownWordError, match="lacks '2'"):
        model[[1, 2]]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda model: model[:2], "model.vectors for all"),
        (lambda model: model[1.5], "a string or an integer"),
        (lambda model: model[[["fish"]]], "for several"),
        (lambda model: model.similarity(["fish"], None), "a string or an integer"),
        (lambda model: model.neighbors(["fish", "nets"]), "jetools.neighbors"),
        (lambda model: model.neighbors(["fish", [1]]), "one word or one vector"),
        (lambda model: model.neighbors("fish", "nets"), "top=10"),
        (lambda model: model.senses("fish", context=["nets"]), "a context is a text"),
        (lambda model: model.infer([["fish"]]), "a string or an integer"),
        (lambda model: model.embed(None), "a list of texts"),
    ],
)
def test_a_wrong_call_names_the_right_one(call, advice):
    with pytest.raises(jetools.UsageError, match=advice):
        call(jetools.load(RELEASED / "ste.bin"))


@pytest.mark.parametrize("kind", ["wemap", "ste"])
def test_a_model_without_a_file_does_all_that_a_loaded_one_does(tmp_path, kind):
    loaded = jetools.load(RELEASED / f"{kind}.bin")
    fresh = pickle.loads(pickle.dumps(jetools.Model(loaded.trained, kind)))
    (tmp_path / "pairs").write_text("".join(f"the {w} {n}\n" for n, w in enumerate(loaded.words)))

    def use(model):
        jetools.export(model, tmp_path / "v.vec")
        score = jetools.evaluate(jetools.SimilarityTask(), model, tmp_path / "pairs")[0]
        topics = model.ste and next(jetools.infer(model, [["fish"]])).topics.tolist()
        return (tmp_path / "v.vec").read_bytes(), score.value, topics

    assert use(fresh) == use(loaded)


def test_the_ids_of_another_tool_are_not_cut_up(table_model):
    model = table_model({f"sku-{n:03}": [1, n] for n in range(200)})
    assert model.token_ids("sku-007 sku-120").tolist() == [7, 120]


def test_a_list_of_topics_takes_the_tokenizer_of_the_model_beside_it(tmp_path):
    folder = RELEASED.with_name("v2")
    model, listed = jetools.load(folder / "ste.bin"), tmp_path / "topics.txt"
    assert model.tokenizer == "unicode"
    listed.write_text("".join(" ".join(topic.words) + "\n" for topic in model.topics()))
    score = jetools.evaluate(jetools.CoherenceTask(), listed, folder / "text.txt", against=model)[0]
    assert score.comparison.difference == pytest.approx(0)


def test_info_lists_the_steps_that_ran():
    steps = jetools.info(RELEASED.with_name("v2") / "wemap.bin")["steps"]
    assert steps == ["phrases", "whitening", "subwords"]
