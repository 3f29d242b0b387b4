import json

import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.evaluation.datasets.files import DataFile
from jetools.evaluation.datasets.rated_pairs import read_rated_pairs
from jetools.evaluation.settings import SimilarityTask
from jetools.runtime.errors import JetoolsError

PAIRS = [("old", "new", 1.5), ("null", "nan", 9.0), ("sun", "2000", 4.25)]


def laid_out(row, header=""):
    return (header + "".join(row.format(*p, i=i) + "\n" for i, p in enumerate(PAIRS))).splitlines()


LAYOUTS = {
    "tabs": laid_out("{}\t{}\t{}"),
    "spaces": laid_out("{}  {} {}"),
    "comments": laid_out("{}\t{}\t{}\n", "# Word 1\tWord 2\tmean\n"),
    "simlex": laid_out("{}\t{}\tA\t{}\t2.7", "word1\tword2\tPOS\tSimLex999\tconc(w1)\n"),
    "simverb": laid_out("{}\t{}\tV\t{}\tSYNONYMS"),
    "men": laid_out("{}-n {}-j {}"),
    "raters": laid_out("{},{},{},7,8", "Word 1,Word 2,Human (mean),1,2\n"),
    "stray tab": laid_out("{},{},{}\t", "word1,word2,score\n"),
    "quoted": laid_out('"{}","{}","{}"'),
    "pandas": laid_out("{i},{},{},{}", ",word1,word2,similarity\n"),
    "named later": laid_out("x,{},{},3,{}", "set,word1,word2,raters,score\n"),
    "score first": laid_out("{2},{0},{1}", "score,word1,word2\n"),
    "tagged words": laid_out("{i}\t{}\tn\t{}\tv\t{}"),
    "colons": laid_out("{}:{}:{}:n:v", "#WORD1:WORD2:Value:POS1:POS2\n"),
    "counts first": laid_out("{},{},1{i},0.{i},{}", "word1,word2,num_ratings,sd_score,mean\n"),
    "commented header": laid_out("{} {} 1{i} {}", "# Version 2 of it\n#word1 word2 raters mean\n"),
    "spreadsheet": [line.replace(".", ",") for line in laid_out("{};{};{}\n;;", ";;\na;b;Wert\n")],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_pairs(layout):
    assert read_rated_pairs(DataFile("f", "f", LAYOUTS[layout])) == PAIRS


def test_hashtags_are_words_and_comments_are_not():
    lines = ["# by 3 raters", "#ai\t#ml\t9", "cat\t#ai\t1", "# more to come", "#ml\tcat\t2"]
    assert [pair.rating for pair in read_rated_pairs(DataFile("f", "f", lines))] == [9, 1, 2]


@pytest.mark.parametrize("row", ["{} -- {} {}", "en\t{}\t{}\t{}"])
def test_a_third_column_of_text_is_not_guessed_away(row):
    with pytest.raises(JetoolsError, match="--word-column"):
        read_rated_pairs(DataFile("f", "f", laid_out(row)))


def test_ids_are_words():
    assert read_rated_pairs(DataFile("f", "f", ["7,8,0.5", "7,9,1"]))[1] == ("7", "9", 1)
    assert read_rated_pairs(DataFile("f", "f", ["3 7 8", "1 7 9"]), 1)[1] == ("7", "9", 1)


def test_three_columns_of_words_need_a_choice_which_is_reported(caplog):
    file = DataFile("f", "f", [f"a{i}\tb{i}\tc{i}\t{i}" for i in range(30)])
    with pytest.raises(JetoolsError, match="--word-column"):
        read_rated_pairs(file)
    with caplog.at_level("INFO"):
        assert read_rated_pairs(file, None, (1, 3))[2] == ("a2", "c2", 2)
    assert "pairs from columns 1 and 3, ratings from 4" in caplog.text


def test_the_score_column_can_be_chosen():
    assert read_rated_pairs(DataFile("f", "f", LAYOUTS["simlex"]), 5)[0].rating == 2.7


@pytest.mark.parametrize("row", ["a\tb", "a\tb\thigh", "a\tb\tnan", "a\t\t3", "a\tb\t"])
@pytest.mark.parametrize("place", [0, 2])
def test_a_malformed_row_is_named_by_its_line(row, place):
    lines = [*LAYOUTS["tabs"][:place], row, *LAYOUTS["tabs"][place:]]
    with pytest.raises(JetoolsError, match=f"f, line {place + 2}: "):
        read_rated_pairs(DataFile("f", "f", ["word1\tword2\tscore", *lines]))


@pytest.mark.parametrize("rating", ["NaN", "n/a", "#DIV/0!", "about 3", ""])
def test_a_bad_first_row_is_not_taken_for_a_header(rating):
    with pytest.raises(JetoolsError, match="line 1: "):
        read_rated_pairs(DataFile("f", "f", [f"a\tb\t{rating}", *LAYOUTS["tabs"]]))


def test_spearman_on_paper(tmp_path, jetools):
    # Cosines with x rank a > b > c > d; the ratings swap b and c: 1 - 6 * 2 / (4 * 15) = 0.8.
    (tmp_path / "v.txt").write_text("x 1 0\na 9 1\nb 1 1\nc 0 5\nd -1 1\n")
    (tmp_path / "pairs.txt").write_text("x a 4\nX B 2\nx c 3\nx d 1\nx unknown 5\n")
    row = json.loads(jetools("eval", "similarity", "v.txt", "pairs.txt", "--json").stdout)
    expected = {"task": "similarity", "dataset": "pairs.txt", "metric": "spearman"}
    expected |= {"value": pytest.approx(0.8), "covered": 4, "total": 5, "model": "v.txt"}
    assert {key: row[key] for key in expected} == expected
    table = jetools("eval", "similarity", "v.txt", "pairs.txt", "--against", "v.txt").stdout
    assert b"0.8000" in table and b"4 of 5" in table and b"no, p=1.000" in table


def test_agrees_with_gensim_on_mixed_case_words(tmp_path, table_model):
    generator = np.random.default_rng(0)
    words = [f"{letter}{i}" for letter in "Ww" for i in range(60)]
    model = table_model({word: generator.normal(size=8) for word in generator.permutation(words)})
    rows = [f"w{a}\tW{a + b + 1}\t{c}\n" for a, b, c in generator.integers(40, size=(200, 3))]
    path = tmp_path / "pairs.txt"
    path.write_text(
        "".join(dict(zip((r.rsplit("\t", 1)[0] for r in rows), rows, strict=True)).values())
    )
    _, theirs, unknown = model.to_gensim().evaluate_word_pairs(path)
    (ours,) = evaluate(SimilarityTask(), model, path)
    assert ours.value == pytest.approx(theirs.statistic, abs=1e-6)
    assert 100 - 100 * ours.covered / ours.total == pytest.approx(unknown)


def test_tune_and_report_divide_the_items():
    tune, report = (SimilarityTask(split).select(list(range(11))) for split in ("tune", "report"))
    assert (tune, report) == ([0, 5, 10], [1, 2, 3, 4, 6, 7, 8, 9])
