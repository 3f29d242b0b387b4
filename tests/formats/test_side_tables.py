import pytest

import jetools
from jetools.formats.side_tables import read_columns
from jetools.runtime.errors import JetoolsError

LABELS = {"topic": ("topic", "id"), "label": ("label", "name")}
QUERIES = {"query": ("query", "text")}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table").write_text(text, encoding)
        return tmp_path / "table"

    return save


@pytest.mark.parametrize(
    "text",
    [
        '0,"Oil, gas"\n1,\'=x',
        "0\tOil, gas\n,,\n1\t=x\n# a comment\n",
        "sep=;\n0;Oil, gas\n;\n1;=x",
        "My labels\t\n\nName\tWords\t Topic \nOil, gas\ta\t0\n=x\tb\t1",
        'topic|label\n0|"Oil, gas"\ntopic|label\n1|=x',
        '{"id": 0, "label": "Oil, gas"}\n{"label": "=x", "id": 1}',
    ],
)
def test_columns_are_found_by_title_or_by_place(text, saved):
    rows = [row for _, row in read_columns(saved(text), LABELS)]
    assert rows == [{"topic": "0", "label": "Oil, gas"}, {"topic": "1", "label": "=x"}]


@pytest.mark.parametrize("text", ["oil, gas\n", 'id,query\nq1,"oil, gas"', '{"text": "oil, gas"}'])
def test_one_column_may_be_a_plain_list(text, saved):
    assert [row for _, row in read_columns(saved(text), QUERIES)] == [{"query": "oil, gas"}]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("topic,label\n0,a\n1,b,c", LABELS, "line 3: it has 3 columns, not 2. Put quotes"),
        ("q1\toil", QUERIES, "line 1: .* Add a header that names query"),
        ('{"title": "oil"}', QUERIES, "it has no query"),
    ],
)
def test_a_row_that_does_not_fit_is_named(text, columns, message, saved):
    with pytest.raises(JetoolsError, match=message):
        read_columns(saved(text), columns)


@pytest.mark.parametrize(
    "text",
    [
        '"V1" "V2"\n"bank" 0.5 -1\n"new york" 2 1e-1\n',
        '"bank" 0.5 -1\n"new york" 2 1e-1\n',
        ",0,1\nbank,0.5,-1\nnew york,2,0.1\n",
        ",word,count,0,1\n0,bank,9,0.5,-1\n1,new york,7,2,0.1\n",
        "Vectors;;\nterm;dim1;dim2;note\nbank;0,5;-1;x\nnew york;2;0,1;\n",
        "bank, 0.5, -1\nnew york, 2, 0.1\n",
        "v1,v2,word\n0.5,-1,bank\n2,0.1,new york\n",
    ],
)
def test_vectors_as_r_pandas_and_spreadsheets_save_them(text, saved):
    model = jetools.load(saved(text))
    assert model.words == ["bank", "new york"]
    assert model.vectors.ravel().tolist() == pytest.approx([0.5, -1, 2, 0.1])


@pytest.mark.parametrize("row", ["loan,1", "loan,1,NA", "loan,1,2,3", ",1,2", "loan,1,inf"])
def test_a_bad_row_of_vectors_is_named(row, saved):
    with pytest.raises(JetoolsError, match="line 3: a word and 2 finite numbers"):
        jetools.load(saved(f"bank,0.5,-1\nriver,2,0.1\n{row}\n"))


def test_a_bad_value_in_the_first_row_does_not_cost_a_dimension(saved):
    with pytest.raises(JetoolsError, match="line 2: a word and 3 finite numbers"):
        jetools.load(saved("word,a,b,c\nbank,NA,1,2\nriver,2,1,0\nloan,3,1,0\n"))
