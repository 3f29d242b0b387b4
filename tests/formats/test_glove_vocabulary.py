from jetools.api.info import info
from jetools.api.vocab import vocab
from jetools.corpus.settings import VocabSettings


def test_lines_may_end_in_cr_alone(tmp_path):
    (tmp_path / "v").write_bytes(b"a 5\rb 4\r")
    facts = info(tmp_path / "v")
    assert (facts["kind"], facts["words"], facts["tokens"]) == ("vocabulary", 2, 9)


def test_the_word_that_glove_reserves_gets_a_warning(tmp_path, caplog):
    settings = VocabSettings(1, format="glove")
    vocab([["a", "unk"]], tmp_path / "v", settings=settings)
    assert "<unk>" not in caplog.text
    vocab([["a", "<unk>"]], tmp_path / "v", settings=settings)
    assert "<unk>" in caplog.text
