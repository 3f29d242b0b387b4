"""Topics under a user's labels, their measures, and the table that `infer` writes."""

import io
import itertools
import math

import numpy as np
import pandas
import pytest

import jetools as library
from jetools.topic_analysis.labels import read_labels

LABELS = {0: "Trade, tariffs", 1: None, 3: "Trade, tariffs"}


@pytest.mark.parametrize(
    "text",
    [
        "0\tTrade, tariffs\n1\thide\n3\tTrade, tariffs\n",
        '\ufefftopic,label\r\n0,"Trade, tariffs"\r\n1,-\r\n2,\r\n3,"Trade, tariffs"\r\n',
        "# mine\nLabel;Topic;Note\nTrade, tariffs;0\n\nhidden;1;dull\nTrade, tariffs;3.0\n",
    ],
)
def test_every_layout_gives_the_same_labels(tmp_path, text):
    (tmp_path / "labels").write_text(text, "utf-8", newline="")
    assert read_labels(tmp_path / "labels", 4) == LABELS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,3,Trade\n", "3 columns, not 2"),
        ("0+3 Trade\n", "no topic number"),
        ("4,Far\n", "no topic 4"),
        ("0,A\n0,B\n", "another label"),
        ("Trade\n", "no topic number"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, text, cause):
    (tmp_path / "labels").write_text(text)
    with pytest.raises(library.JetoolsError, match=rf"labels, line \d.*{cause}"):
        read_labels(tmp_path / "labels", 4)


def test_spaces_will_do_for_commas(tmp_path):
    (tmp_path / "labels").write_text("0 Foreign trade\n1 hide\n")
    assert read_labels(tmp_path / "labels", 4) == {0: "Foreign trade", 1: None}


def test_names_that_differ_in_case_or_form_are_merged(folder, tmp_path):
    (tmp_path / "labels").write_text("0,Money\n1,money\n2,Caf\u00e9\n3,CAFE\u0301\n", "utf-8")
    found = library.topics(folder / "ste.bin", labels=tmp_path / "labels")
    assert [(t.label, t.members) for t in found] == [("Money", [0, 1]), ("Caf\u00e9", [2, 3])]


def test_merged_shares_add_up_and_hiding_changes_no_other(folder):
    path = folder / "ste.bin"
    plain, shown = library.topics(path), library.topics(path, labels=LABELS)
    assert [topic.label for topic in shown] == [LABELS[0], ", ".join(plain[2].words[:3])]
    expected = [plain[0].share + plain[3].share, plain[2].share]
    assert [topic.share for topic in shown] == pytest.approx(expected)
    before, after = (
        np.array([row.topics for row in library.infer(path, folder / "unseen.txt", labels=labels)])
        for labels in (None, LABELS)
    )
    merging = [[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]]
    np.testing.assert_allclose(after, before @ merging, atol=1e-6)


def test_weights_and_measures_match_brute_force(folder, model):
    texts = [set(line.split()) for line in (folder / "train.txt").read_text().splitlines()]
    usage = np.zeros((len(model.vocabulary), 4))
    usage[model.usage.pairs.words, model.usage.pairs.topics] = model.usage.counts
    rates = usage / usage.sum(axis=0)

    def npmi(a, b):
        p, q, both = (
            np.mean([set(words) <= text for text in texts]) for words in ([a], [b], [a, b])
        )
        return math.log(both / p / q) / -math.log(both)

    quoted = library.topics(folder / "ste.bin", corpus=folder / "train.txt")
    for number, topic in enumerate(library.topics(folder / "ste.bin")):
        own = rates[[model.vocabulary.ids[word] for word in topic.words]]
        np.testing.assert_allclose(topic.weights, own[:, number], rtol=1e-3)
        assert topic.exclusivity == pytest.approx((own[:, number] / own.sum(axis=1)).mean(), 1e-4)
        expected = np.mean([npmi(*pair) for pair in itertools.combinations(topic.words, 2)])
        assert [topic.coherence, quoted[number].coherence] == pytest.approx([expected] * 2, 1e-4)
        assert all(set(line.split()) & set(topic.words) for line in quoted[number].quotations)
        assert len(quoted[number].quotations) == 3


def test_pandas_reads_the_table_with_the_users_columns(jetools, folder, tmp_path):
    texts = [*(folder / "unseen.txt").read_text().splitlines()[:3], ""]
    notes = ['say "hi", twice', "two\nlines", "é", "empty"]
    pandas.DataFrame({"note": notes, "text": texts}).to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "labels").write_text("2,Cards\n")
    options = ["--keep-field", "note", "--labels", "labels", "--format", "csv"]
    table = pandas.read_csv(
        io.BytesIO(jetools("infer", folder / "ste.bin", "in.csv", *options).stdout)
    )
    assert [" ".join(note.split()) for note in table["note"]] == [
        " ".join(n.split()) for n in notes
    ]
    assert table.columns[4] == "Cards"
    expected = [library.load(folder / "ste.bin").infer(text) for text in texts]
    np.testing.assert_allclose(table.iloc[:, 2:], expected, atol=1e-6)
