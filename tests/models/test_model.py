from pathlib import Path

import numpy as np
import pytest

import jetools
from jetools.formats.container import load_container, write_container
from jetools.runtime.io.outputs import open_output

STORED = Path(__file__).parents[1] / "fixtures" / "v1"


def test_one_lookup_gives_the_vectors_and_says_which_words_were_known(table_model):
    found = table_model({"a": [1, 2], "b": [3, 4]}).vectors_for(["b", "missing", "A"])
    assert found.vectors.tolist() == [[3, 4], [0, 0], [1, 2]]
    assert found.known.tolist() == [True, False, True]


def test_a_text_its_tokens_and_a_corpus_of_it_get_the_same_topics():
    model, tokens = jetools.load(STORED / "ste.bin"), ["The", "Crew", "nets", "FISH,"]
    in_corpus = next(jetools.infer(model, [tokens])).topics
    assert not np.allclose(in_corpus, model.infer(""))
    assert (
        model.infer(tokens).tolist() == model.infer(" ".join(tokens)).tolist() == in_corpus.tolist()
    )


@pytest.mark.parametrize("name", ["vocab", "wemap", "ste"])
def test_an_unknown_tokenizer_is_refused_wherever_a_file_is_loaded(tmp_path, name):
    _, kind, header, arrays = vars(load_container(STORED / f"{name}.bin")).values()
    header["vocabulary"]["tokenizer"] = "later"
    with open_output(tmp_path / "file") as output:
        write_container(output, kind, header, arrays)
    for load in {"vocab": [jetools.info], "wemap": [jetools.load], "ste": [jetools.topics]}[name]:
        with pytest.raises(jetools.JetoolsError, match="the tokenizer 'later'"):
            load(tmp_path / "file")
