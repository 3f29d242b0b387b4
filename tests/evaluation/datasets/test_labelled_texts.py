import gzip
import shutil

import pytest

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.labelled_texts import read_labelled_sets
from jetools.runtime.errors import JetoolsError
from tests.evaluation.downstream_data import write_files

EXAMPLES = [("a", "café, one"), ("b", "two")]


def read(*data, text_field=None, label_field=None):
    return read_labelled_sets(data, TextOptions(text_field=text_field), label_field)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.txt", "a\tcafé, one\nb\ttwo\n"),
        ("x.txt.gz", gzip.compress("a\tcafé, one\r\n\r\nb\ttwo".encode(), mtime=0)),
        ("x.txt", '"a"\t"café, one"\n"b"\t"two"\n'),
        ("x.txt", "__label__a café, one\n__label__b two\n"),
        ("x.txt", "café, one __label__a\ntwo\t__label__b\n"),
        ("x.csv", 'id,Text,Label\n1,"café, one",a\n2,two,b\n'),
        ("x.csv", "Export;\n\nlabel;text\na;café, one\n;\nb;two\n".encode("cp1252")),
        ("x.tsv", "sentence\tlabel\ncafé, one\ta\ntwo\tb\n".encode("utf-16")),
        ("x.tsv", '"label"\t"text"\n"a"\t"café, one"\n"b"\t"two"\n'),
        ("x.jsonl", '{"text": "café, one", "label": "a"}\n{"label": "b", "text": "two"}\n'),
    ],
)
def test_tables(tmp_path, name, content):
    (parts,) = read(write_files(tmp_path, {name: content}) / name)
    assert (parts.name, parts.train, parts.test) == (name, EXAMPLES, None)


def test_named_fields_and_a_text_of_several_lines(tmp_path):
    write_files(tmp_path, {"x.csv": 'queue,label,note\na,z,"one\nmore"\nb,z,two\n'})
    (parts,) = read(tmp_path / "x.csv", label_field="queue", text_field="note")
    assert parts.train == [("a", "one\nmore"), ("b", "two")]


@pytest.mark.parametrize("header", ["", "id\tkind\ttitle\tbody\n"])
def test_columns_by_number_and_several_texts(tmp_path, header):
    rows = "".join(f"{n}\t{'ab'[n % 2]}\tt{n}\tbody, {n}\n" for n in range(4))
    write_files(tmp_path, {"x": header + rows})
    (parts,) = read(tmp_path / "x", label_field="2", text_field=("3", "4"))
    assert parts.train == [("ab"[n % 2], f"t{n}\tbody, {n}") for n in range(4)]
    with pytest.raises(JetoolsError, match="from 1 to 4"):
        read(tmp_path / "x", label_field="2", text_field="5")


def test_json_fields_may_be_nested_and_several(tmp_path):
    record = '{"meta": {"queue": %s}, "title": "late", "body": "bus"}\n'
    write_files(tmp_path, {"x": record % "1" + record % "1.0" + record % "1.5"})
    (parts,) = read(tmp_path / "x", label_field="meta.queue", text_field=("title", "body"))
    assert parts.train == [("1", "late\tbus"), ("1", "late\tbus"), ("1.5", "late\tbus")]


@pytest.mark.parametrize("names", [["s.txt"], ["s.dev", "s.test"], ["mon.txt", "tue.txt"]])
def test_a_label_before_a_space(tmp_path, names):
    lines = "".join(f"{n % 2} the text {n + 2}\n" for n in range(6))
    found = read(write_files(tmp_path, dict.fromkeys(names, lines)))
    expected = [(str(n % 2), f"the text {n + 2}") for n in range(6)]
    assert [parts.train for parts in found] == [expected] * len(names)


def test_classes_whose_lines_start_alike_stay_classes(tmp_path):
    lines = "the cat saw a dog\na dog saw the cat\n" * 3
    (parts,) = read(write_files(tmp_path, {"x.pos": lines, "x.neg": lines}))
    assert {label for label, _ in parts.train} == {"x.pos", "x.neg"}


def test_a_class_named_like_documentation_is_not_dropped_silently(tmp_path, caplog):
    read(write_files(tmp_path, {name: f"{name} x" for name in ("a", "b", "instructions.txt")}))
    assert "left out 1 file named like documentation: instructions.txt" in caplog.text


def test_a_text_may_start_like_a_comment(tmp_path):
    write_files(tmp_path, {"x.csv": 'text,label\n# One,a\n"two\n# Three\n,\nfour",b\n'})
    assert read(tmp_path / "x.csv")[0].train == [("a", "# One"), ("b", "two\n# Three\n,\nfour")]


def test_a_row_of_totals_gets_a_warning(tmp_path, caplog):
    read(write_files(tmp_path, {"x.csv": "label,text\na,one\nb,two\nTotal,\n"}))
    assert "the class 'Total' has no text" in caplog.text


def test_a_lone_quote_in_a_tab_separated_text_swallows_no_rows(tmp_path):
    write_files(tmp_path, {"x.tsv": 'label\ttext\na\t"one\nb\ttwo\na\tthree"\n'})
    assert [label for label, _ in read(tmp_path / "x.tsv")[0].train] == ["a", "b", "a"]


@pytest.mark.parametrize("packed", [None, "gztar", "zip"])
def test_newsgroups_layout(tmp_path, packed):
    files = {
        "news-train/a/1": "café, one",
        "news-train/b/license-dispute.txt": "two",
        "news-test/b/3": "x\ny",
    }
    data = write_files(tmp_path / "data", files)
    (parts,) = read(shutil.make_archive(tmp_path / "all", packed, data) if packed else data)
    assert (parts.name, parts.train, parts.test) == ("news", EXAMPLES, [("b", "x\ny")])


def test_two_folders_pair_up(tmp_path):
    write_files(
        tmp_path, {"train/a/1": "café, one", "train/b/2": "two", "test/b/3": "x", "test/b/4": "y"}
    )
    (parts,) = read(tmp_path / "test", tmp_path / "train")
    assert (parts.train, parts.test) == (EXAMPLES, [("b", "x"), ("b", "y")])


def test_classes_may_be_named_like_splits(tmp_path):
    write_files(tmp_path, {"test/1": "x", "training/2": "y", "sales/3": "z"})
    (parts,) = read(tmp_path)
    assert {label for label, _ in parts.train} == {"test", "training", "sales"}


def test_a_folder_of_several_data_sets(tmp_path):
    files = {
        f"{n}-{s}-all.txt": f"a\t{n} {s}\nb\t\n" for n in ("r8", "r52") for s in ("train", "test")
    }
    files |= {"mr/mr.pos": b"good\x85 fine\nnice\n", "mr/mr.neg": "bad\n", "mr/mr.README.1.0": "no"}
    found = {parts.name: parts for parts in read(write_files(tmp_path, files))}
    assert set(found) == {"r8-all", "r52-all", "mr"}
    assert found["r8-all"].test == [("a", "r8 test"), ("b", "")]
    assert found["mr"].train == [("mr.neg", "bad"), ("mr.pos", "good… fine"), ("mr.pos", "nice")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.txt", "a\tone\nb\ttwo\nno label here\n", "line 3: expected a label"),
        ("x.txt", "Report\na\tone\nb\ttwo\n", "line 1: expected a label"),
        ("x.txt", "just\nlines\n", "no labels"),
        ("x.txt", "", "empty"),
        ("x.json", '[{"text": "one", "label": "a"}]', "line 1: expected one JSON object"),
        ("x.txt", "".join(f"text {n}\ta\n" for n in range(20)), "--label-field"),
        ("x.csv", "queue,note\na,one\n", "--label-field"),
        ("x.csv", "label,text\na,one\n,two\n", "line 3: each text needs one label"),
        ("x.csv", "label,text\na,one, two\n", "line 2: it has 3 columns"),
        ("x.csv", 'label,text\na,"one\nb,two\n', "line 2: its quotes"),
        ("x.jsonl", '{"label": "a", "text": "one"}\n{"label": "b", "te', "line 2"),
        ("x.jsonl", '{"label": ["a", "b"], "text": "one"}', "line 1: each text needs one label"),
        ("x.txt", "__label__a __label__b one\n", "line 1: expected one"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(JetoolsError, match=f"{name}.*{message}"):
        read(write_files(tmp_path, {name: content}) / name)


def test_many_files_that_are_not_utf8_give_one_warning(tmp_path, caplog):
    read(write_files(tmp_path, {f"{label}/1": "café".encode("cp1252") for label in "abc"}))
    assert len(caplog.records) == 1
    assert "in 3 files" in caplog.text
