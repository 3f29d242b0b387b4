import pytest

from jetools.corpus.settings import TextOptions
from jetools.formats.decoding import CHUNK_BYTES
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents

STRAY = ['"Stop, she cried', "second row", "third row", 'a pipe of 3"', "last"]


def tsv(texts):
    return "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))


def inherited(paths, field, **options):
    found = read_documents(paths, TextOptions(**options), usual_field=field)
    return [" ".join(text.split()) for _, text in found]


@pytest.mark.parametrize("rows_before", [0, CHUNK_BYTES // 10])
def test_two_stray_quotes_swallow_no_rows_wherever_they_stand(rows_before, write, texts):
    rows = ["plain"] * rows_before + STRAY
    path = write("a.tsv", tsv(rows))
    with pytest.raises(JetoolsError, match=rf"line {rows_before + 2} holds.*--quoting none"):
        texts(path, skip_unreadable=True)
    assert texts(path, quoting="none") == rows


@pytest.mark.parametrize("odd", ['"Hi" she said', '"never closed', '"a" and "b"'])
def test_quotes_that_can_only_be_text_are_read_so_in_a_tsv(odd, write, texts):
    rows = ["plain", odd, "more", odd, "last"]
    assert texts(write("a.tsv", tsv(rows))) == rows


def test_two_stray_quotes_in_a_csv_are_reported(write, texts, messages):
    texts(write("a.csv", 'id,text\n1,a\n2,"two\nlines"\n3,"one, or\ntwo, or three"\n'))
    assert "look like rows" not in messages.text
    texts(write("a.csv", 'id,text\n1,a\n2,"open\n3,b\n4,closed"\n'))
    assert "look like rows" in messages.text and "a.csv:3" in messages.text


def test_an_open_quote_in_a_tsv_names_the_option(write, texts):
    path = write("a.tsv", tsv(['"two\nlines"', '"never closed', "end"]))
    with pytest.raises(JetoolsError, match=r"line 4 has a quote.*--quoting none"):
        texts(path)


def test_quoting_says_what_a_quote_means(write, texts):
    assert len(texts(write("a.tsv", tsv(STRAY)), quoting="csv")) == 2
    path = write("a.csv", 'id,text\n1,"open\n2,b\n3,closed"\n')
    assert texts(path, quoting="none") == ['"open', "b", 'closed"']
    assert texts(path) == ["open 2,b 3,closed"]


def test_empty_rows_keep_their_place(write, documents):
    one = documents(write("a.csv", 'text\nx\n""\n\ny\n\n\n'))
    assert one == [("a.csv:2", "x"), ("a.csv:3", ""), ("a.csv:4", ""), ("a.csv:5", "y")]
    two = documents(write("b.csv", "n,text\n1,x\n,\n\n2,y\n,\n"))
    assert two == [("b.csv:2", "x"), ("b.csv:3", ""), ("b.csv:5", "y"), ("b.csv:6", "")]


def test_text_fields_add_up_and_the_columns_are_named(write, documents, messages):
    path = write("a.csv", "Export\nid,Body,year,title\n7,long wait,1999,late bus\n")
    assert documents(path, text_field=["title", "body"]) == [("7", "late bus long wait")]
    said = "header on line 2; text from 'title' + 'Body'; names from 'id'; left out: year"
    assert said in messages.text
    assert inherited(path, ("title", "body")) == ["late bus long wait"]
    with pytest.raises(JetoolsError, match="no column 'bdy'"):
        documents(path, text_field=["title", "bdy"])


def test_rows_that_describe_the_columns_are_no_documents(write, documents):
    path = write("a.csv", 'ID,Q\nKey,Why?\n"{""n"":1}","{""n"":2}"\na; b,because\n')
    assert documents(path, text_field="Q") == [("a.csv:4", "because")]


def test_one_text_field_stays_a_string():
    given = ["x", ["x"], ("x", "x"), [], None, ["x", "y"]]
    stored = [TextOptions(text_field=field).text_field for field in given]
    assert stored == ["x", "x", "x", None, None, ("x", "y")]


@pytest.mark.parametrize("separator", ";^")
def test_excels_separator_line(separator, write, documents):
    path = write("a.csv", "sep=;\r\nid;Note\r\n4;a, b, c\r\n".replace(";", separator))
    assert documents(path, text_field="note") == [("4", "a, b, c")]
    assert documents(path, text_field="2") == [("a.csv:2", "Note"), ("a.csv:3", "a, b, c")]
    with pytest.raises(JetoolsError, match=r"\(it has: id, Note\)"):
        documents(path)


def test_the_columns_are_listed_from_below_a_title(write, texts):
    with pytest.raises(JetoolsError, match=r"\(it has: id, Note\)"):
        texts(write("a.csv", "Tickets of May\n\nid;Note\n1;x\n2;y\n"))


@pytest.mark.parametrize(
    "prose", ["Summary\nwe dug\nit rained\n", "Summary, as agreed\nfirst, we dug\nthen, rain\n"]
)
def test_prose_that_starts_with_the_fields_name_is_no_table(prose, write):
    path = write("a.txt", prose)
    assert inherited(path, "summary", documents="file") == [" ".join(prose.split())]
    with pytest.raises(JetoolsError, match=r"may be prose.*--documents.*--input-format csv"):
        inherited(path, "summary")
    assert len(inherited(path, "summary", input_format="csv")) == 2


@pytest.mark.parametrize("content", ["note\nx\ny\n", "id, note\n1, x\n2, y\n"])
def test_a_table_that_may_be_prose_needs_its_format_named(content, write):
    with pytest.raises(JetoolsError, match="--input-format csv"):
        inherited(write("a", content), "note")
    assert inherited(write("a", content), "note", input_format="csv") == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "content", "options", "warning"),
    [
        ("a", "id,text\n1,x\n2,y\n", {}, "give --text-field with"),
        ("a.csv", "id,text\n1,x\nid,text\n2,y\n", {}, "header is repeated in 1 row"),
        ("a.csv", "text,text\nx,y\n", {}, "several columns have the name"),
        ("a.csv", "text,n\nx\ny,1\n", {}, "cells are missing in 1 row"),
        ("a.csv", "text,n\nx,1\n,\n,\n", {}, "all cells are empty in 2 rows"),
        ("a.json", '// saved\n[{"text": "x"}]', {}, "did not start with JSON"),
        ("a", "some prose\n", {"id_field": "key"}, "--id-field was not used for 1 file"),
    ],
)
def test_doubtful_tables_get_a_warning(name, content, options, warning, write, texts, messages):
    texts(write(name, content), **options)
    assert warning in messages.text


def test_a_long_cell_is_not_blamed_on_its_quote(write):
    path = write("a.csv", 'id,text\n1,"' + f"{'word, ' * 2000}\n" * 400 + '"\n')
    with pytest.raises(JetoolsError, match=r"row at line 2 is longer than the limit of 4 MiB"):
        next(read_documents(path, TextOptions(skip_unreadable=True), Resources(memory=128 << 20)))
    assert len(list(read_documents(path, TextOptions(), Resources(memory=256 << 20)))) == 1
