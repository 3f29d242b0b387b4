import csv
import io
import json
import os
import time

import numpy as np
import pytest
import safetensors
from gensim.models import KeyedVectors

from jetools.api.export import export
from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import write_container
from jetools.formats.records import GLOVE_RECORD, RECORD
from jetools.models import load_model
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.outputs import open_output
from jetools.vectors import exporting
from jetools.vectors.settings import EXPORT_FORMATS, ExportSettings, ModelOptions
from tests.text_search.planted import WORDS, planted


@pytest.fixture
def exported(tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "BLOCK_VALUES", 7)

    def run(source, format, per_topic=False, top=None, dtype="float32", **loading):
        path = tmp_path / f"out.{format}"
        settings = ExportSettings(format, per_topic, top, dtype)
        export(source, path, settings=settings, loading=ModelOptions(**loading))
        return path

    return run


def read_tsv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove"])
def test_gensim_loads_it(exported, small_wemap, format):
    path, model = small_wemap
    keyed = KeyedVectors.load_word2vec_format(
        exported(path, format), binary="binary" in format, no_header=format == "glove"
    )
    assert keyed.index_to_key == model.vocabulary.words
    assert np.array_equal(keyed.vectors, model.word_rows + model.context_rows)


def test_numpy_loads_it_and_the_date_changes_no_byte(exported, small_wemap, monkeypatch):
    path, model = small_wemap
    first = exported(path, "npz", side="context").read_bytes()
    with np.load(io.BytesIO(first), allow_pickle=False) as arrays:
        assert arrays["words"].tolist() == model.vocabulary.words
        assert np.array_equal(arrays["vectors"], model.context_rows)
        assert np.array_equal(arrays["counts"], model.vocabulary.counts)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert exported(path, "npz", side="context").read_bytes() == first


def test_safetensors_loads_it(exported, small_wemap):
    path, model = small_wemap
    with safetensors.safe_open(exported(path, "safetensors", side="word"), "numpy") as file:
        assert json.loads(file.metadata()["words"]) == model.vocabulary.words
        assert np.array_equal(file.get_tensor("vectors"), model.word_rows)


def test_the_projector_gets_two_aligned_files(exported, small_wemap):
    path, model = small_wemap
    vectors = exported(path, "projector")
    assert np.array_equal(np.loadtxt(vectors, np.float32, delimiter="\t"), model.word_vectors())
    with open(f"{vectors}.metadata.tsv", encoding="utf-8") as labels:
        assert labels.read().splitlines() == model.vocabulary.words
    with pytest.raises(UsageError, match="two files"):
        export(path, "-", settings=ExportSettings("projector"))


def test_tsv_lists_counts_and_variances(exported, small_wemap):
    path, model = small_wemap
    rows = read_tsv(exported(path, "tsv"))
    assert [row["word"] for row in rows] == model.vocabulary.words
    assert [int(row["count"]) for row in rows] == model.vocabulary.counts.tolist()
    assert np.array_equal(np.float32([row["variance"] for row in rows]), model.variances)
    assert np.array_equal(np.float32([row["v2"] for row in rows]), model.word_vectors()[:, 2])


def test_awkward_words_stay_words(exported, table_model, caplog):
    model = table_model({word: [1, 2] for word in ("new york", "=1+1", "@user", "-", "@SUM(A1)")})
    keyed = KeyedVectors.load_word2vec_format(exported(model, "word2vec"))
    assert keyed.index_to_key[0] == "new_york" and "1 word" in caplog.text
    words = [row["word"] for row in read_tsv(exported(model, "tsv"))]
    assert words == ["new york", "'=1+1", "@user", "-", "'@SUM(A1)"]


AWKWARD = ["the", "new york", "new_york", "new\tyork", "=1+1", "'=1+1", "\xa0", " ", "", "a ", "a"]
AWKWARD += ["a\0", "\ufeffa", "a\nb", '"', '"q"', "0.5", "web 2.0", "語", "[UNK]"]


@pytest.mark.parametrize("format", [name for name in EXPORT_FORMATS if name != "model2vec"])
def test_every_export_is_read_back_and_no_two_words_become_one(exported, table_model, format):
    vectors = np.random.default_rng(0).normal(size=(len(AWKWARD), 8)).astype(np.float32)
    back = load_model(exported(table_model(dict(zip(AWKWARD, vectors, strict=True))), format))
    assert back.kind == format
    assert np.allclose(back.vectors, vectors, rtol=0, atol=1e-5 if format == "fasttext" else 0)
    for word in ("the", "new_york", "=1+1", "'=1+1", "a", '"', '"q"', "0.5", "語"):
        assert back.words.index(word) == AWKWARD.index(word)
    assert format != "safetensors" or back.words == AWKWARD
    assert format != "projector" or all(word.strip() for word in back.words)


@pytest.mark.parametrize("format", ["tsv", "npz"])
def test_further_columns_are_not_read_back_as_dimensions(exported, small_wemap, format):
    path, model = small_wemap
    assert np.array_equal(load_model(exported(path, format)).vectors, model.word_vectors())


@pytest.mark.parametrize("format", ["npz", "safetensors"])
def test_the_most_frequent_words_in_half_precision(exported, small_wemap, format):
    path, model = small_wemap
    back = load_model(exported(path, format, top=3, dtype="float16"))
    assert back.words == model.vocabulary.words[:3]
    assert np.array_equal(back.vectors, model.word_vectors()[:3].astype(np.float16))


def test_half_precision_is_refused_where_it_cannot_work(exported, table_model):
    with pytest.raises(JetoolsError, match="does not fit float16"):
        exported(table_model({"a": [1, 1e5]}), "npz", dtype="float16")
    with pytest.raises(UsageError, match="cannot hold float16"):
        ExportSettings("word2vec-binary", dtype="float16")


def test_padding_to_one_long_word_gets_a_warning(exported, table_model, caplog, monkeypatch):
    monkeypatch.setattr(exporting, "_HARMLESS_PADDING", 1000)
    exported(table_model({"a": [1, 2], "b" * 500: [3, 4]}), "npz")
    assert "of 500 characters" in caplog.text


def test_a_loaded_model_keeps_its_file_and_takes_a_side(exported, small_wemap):
    path, model = small_wemap
    with pytest.raises(UsageError, match="replace an input"):
        export(load_model(path), path)
    back = load_model(exported(load_model(path), "glove", side="context"))
    assert np.array_equal(back.vectors, model.context_rows)


def test_a_vocabulary_and_records(exported, tmp_path):
    vocabulary = Vocabulary(["a", 'b"'], np.array([7, 2**40]))
    with open_output(tmp_path / "vocab") as output:
        write_container(output, "vocabulary", vocabulary.header(), vocabulary.arrays())
    with open_output(tmp_path / "records") as output:
        writer = RecordWriter(output, RecordsHeader(vocabulary))
        writer.write(np.array([(0, 1, 0.25), (1, 1, 300)], RECORD))
        writer.finish()
    assert exported(tmp_path / "vocab", "glove").read_text() == f'a 7\nb" {2**40}\n'
    assert read_tsv(exported(tmp_path / "vocab", "tsv"))[1] == {"word": 'b"', "count": str(2**40)}
    gloves = exported(tmp_path / "records", "glove")
    assert np.fromfile(gloves, GLOVE_RECORD).tolist() == [(1, 2, 0.25), (2, 2, 300)]
    for records in (tmp_path / "records", gloves):
        rows = read_tsv(exported(records, "tsv", vocab=tmp_path / "vocab"))
        assert [tuple(row.values()) for row in rows] == [("a", 'b"', "0.25"), ('b"', 'b"', "300.0")]
    with pytest.raises(JetoolsError, match="a vocabulary, not vectors"):
        exported(tmp_path / "vocab", "npz")


def test_the_command_works_in_a_pipe(jetools, small_wemap):
    path, model = small_wemap
    piped = jetools("export", "--format", "npz", input=path.read_bytes()).stdout
    assert np.array_equal(np.load(io.BytesIO(piped))["vectors"], model.word_vectors())


def test_a_refused_export_loses_nothing(exported, small_wemap, tmp_path):
    path, _ = small_wemap
    (tmp_path / "out.glove").write_text("earlier")
    with pytest.raises(JetoolsError, match="--per-topic needs an STE model"):
        exported(path, "glove", per_topic=True)
    with pytest.raises(UsageError, match="replace an input"):
        export(path, path)
    assert (tmp_path / "out.glove").read_text() == "earlier"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("format", ["word2vec", "npz", "safetensors"])
def test_a_full_disk_is_an_error(table_model, format):
    model = table_model({f"w{i}": np.arange(50) + i for i in range(500)})
    with pytest.raises(JetoolsError, match="Free some space"):
        export(model, "/dev/full", settings=ExportSettings(format))


def test_the_projector_keeps_spaces_inside_a_word(exported, table_model):
    path = exported(table_model({"Red Mug": [1, 2], "Red_Mug": [3, 4], "a ": [5, 6]}), "projector")
    assert load_model(path).words == ["Red Mug", "Red_Mug", "a_"]


def test_a_vocabulary_with_spaces_keeps_two_columns_for_glove(exported, tmp_path, caplog):
    vocabulary = Vocabulary(["Red Mug", "Red_Mug"], np.array([2, 7]))
    with open_output(tmp_path / "vocab") as output:
        write_container(output, "vocabulary", vocabulary.header(), vocabulary.arrays())
    assert exported(tmp_path / "vocab", "glove").read_text() == "Red_Mug_ 2\nRed_Mug 7\n"
    assert "respelt 1 word" in caplog.text


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_rows_are_written_by_frequency_whatever_their_ids(exported, format):
    model = planted(counts=np.arange(1, len(WORDS) + 1))
    back = load_model(exported(model, format))
    assert back.words == WORDS[::-1]
    np.testing.assert_allclose(back.vectors, model.vectors[::-1], atol=1e-4)


def test_a_table_is_written_as_text_by_frequency(tmp_path):
    table = planted(counts=np.arange(1, len(WORDS) + 1)).table
    with open_output(tmp_path / "out.vec") as output:
        exporting.write_word2vec(table, output, 2)
    keyed = KeyedVectors.load_word2vec_format(tmp_path / "out.vec")
    assert keyed.index_to_key == WORDS[::-1]
    assert np.array_equal(keyed.vectors, table.vectors[::-1])


def test_rows_for_topics_and_for_senses_exclude_each_other():
    with pytest.raises(UsageError, match="Choose one"):
        ExportSettings(per_topic=True, per_sense=True)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json"])
def test_a_model2vec_export_replaces_only_an_earlier_one(name, exported, small_wemap, tmp_path):
    folder = exported(small_wemap[0], "model2vec")
    assert exported(small_wemap[0], "model2vec", top=2) == folder
    (folder / "config.json").unlink()
    (folder / name).write_text('{"my": "settings"}')
    with pytest.raises(UsageError, match=f"{name}: the export would replace it"):
        exported(small_wemap[0], "model2vec")
    assert (folder / name).read_text() == '{"my": "settings"}'
