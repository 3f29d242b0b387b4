import csv
import io
import json
import textwrap

import pytest

from jetools.corpus.reading.packing import MAX_TOKEN_BYTES
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents

RECORDS = [("007", 'He said "no";\nvoilà, a|b\tleft'), ("8", ""), ("x", "café")]
EXPECTED = [(name, " ".join(text.split())) for name, text in RECORDS]


def table(separator):
    buffer = io.StringIO()
    rows = [("id", "year", "Body"), *((name, 1999, text) for name, text in RECORDS)]
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("chunk", [1, 3, 1000])
def test_units_of_plain_text(chunk, write, documents, chunking):
    chunking(chunk, 4)
    path = write("a", "\none two\n three\n \t\n\nfour")
    assert documents(path, documents="paragraph") == [("a:2", "one two three"), ("a:6", "four")]
    assert documents(path, documents="file") == [("a", "one two three four")]
    assert [name for name, _ in documents(path)] == [f"a:{line}" for line in range(1, 7)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", ["", "Export of tickets\n\n"])
def test_tables(separator, above, write, documents, chunking):
    chunking(5, 9)
    assert documents(write("a", above + table(separator)), text_field="body") == EXPECTED


def test_a_tsv_without_quoting_loses_no_row(write, texts):
    rows = ['"Hi" she said', '"never closed', "plain", 'a 5" nail']
    path = write("a.tsv", "id\ttext\n" + "".join(f"1\t{row}\n" for row in rows))
    assert texts(path) == texts(path, quoting="none") == rows


def test_columns_by_number_where_there_is_no_header(write, documents):
    path = write("a.txt", "earn\tnet up, again\nacq\tbuys firm\n")
    expected = [("earn", "net up, again"), ("acq", "buys firm")]
    assert documents(path, text_field="2", id_field="1") == expected


def test_a_value_is_not_taken_for_a_header(write, texts):
    assert texts(write("a.csv", "1,one\n2,two\n3,three"), text_field="2") == ["one", "two", "three"]
    with pytest.raises(JetoolsError, match="no column 'text'"):
        texts(write("b.csv", "kind,body\nimage,a cat\ntext,a dog\nlink,a bird"))


@pytest.mark.parametrize(
    ("content", "field"), [("Title\n" + table(";"), "Body"), ("a\tx y\nb\tz", "2")]
)
def test_later_stages_find_the_table_that_vocab_found(content, field, write):
    path = write("a.txt", content)
    inherited = read_documents(path, TextOptions(), usual_field=field)
    assert list(inherited) == list(read_documents(path, TextOptions(text_field=field)))


def test_json_in_every_layout(write, documents):
    objects = [{"id": name, "text": text} for name, text in RECORDS]
    for text in ("\n\n".join(map(json.dumps, objects)), json.dumps(objects, indent=1)):
        assert documents(write("a", text)) == EXPECTED
    nested = write("b", '{"key": 1.50, "post": {"body": ["x", "y\\ud83d"]}}')
    assert documents(nested, text_field="post.body", id_field="key") == [("1.50", "x y?")]


def test_a_record_without_text_is_an_empty_document(write, documents, messages):
    path = write("a", '{"title": "t"}\n{"text": null}\n{"text": "x"}\n')
    assert documents(path) == [("a:1", ""), ("a:2", ""), ("a:3", "x")]
    assert "no text field in 2 records" in messages.text


def test_wikiextractor(write, documents):
    text = "".join(f'<doc id="{n}" url="u" title="T">\n{body}\n\n</doc>\n' for n, body in RECORDS)
    assert documents(write("wiki_00", text)) == EXPECTED
    with pytest.raises(JetoolsError, match="cut short"):
        documents(write("wiki_01", text[:-8]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "x\n{"text": "b"}', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": {}}\n{"text": "b"}', "line 2 has no text"),
        ("a.csv", "id,text\n1,a\n2,x, y\n3,b", "line 3 has 3 columns"),
        ("a.csv", 'id,text\n1,a\n2,"x\n3,b', "line 3 has a quote"),
    ],
)
def test_a_malformed_record_is_named_or_skipped(name, content, message, write, texts, messages):
    with pytest.raises(JetoolsError, match=message):
        texts(write(name, content))
    assert texts(write(name, content), skip_unreadable=True) == ["a", "b"]
    assert "skipped 1 unreadable record" in messages.text


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", table(","), {}, "--text-field .it has: id, year, Body"),
        ("a.csv", table(","), {"text_field": "Body", "id_field": "key"}, "--id-field"),
        ("a.txt", table(","), {"text_field": "bdy"}, "'bdy'"),
        ("a", '{"body": "x"}', {}, "--text-field .it has: body"),
        ("a", "just prose", {"text_field": "body"}, "'body'"),
    ],
)
def test_a_wrong_field_is_never_read_as_something_else(
    name, content, options, message, write, texts
):
    with pytest.raises(JetoolsError, match=message):
        texts(write(name, content), **options)


def test_input_format_overrides_the_guess(write, texts):
    assert texts(write("a.csv", "a,b"), input_format="text") == ["a,b"]


def test_the_vocabularys_field_applies_only_where_it_fits(write):
    corpus = [write("a.csv", table(",")), write("b.txt", "Dear all,\nmind, body, soul")]
    found = list(read_documents(corpus, TextOptions(), usual_field="Body"))
    assert [text for _, text in found[2:]] == ["café", "Dear all,", "mind, body, soul"]


def test_the_limit_on_a_token_is_exact(write, texts, messages):
    assert len(texts(write("a", f"x {'a' * MAX_TOKEN_BYTES} y"))[0]) == MAX_TOKEN_BYTES + 4
    path = write("b", f"w\nx {'a' * (MAX_TOKEN_BYTES + 1)} y")
    with pytest.raises(JetoolsError, match="b: document 2 has over 1 MiB"):
        texts(path)
    assert texts(path, skip_unreadable=True) == ["w", "x y"]
    assert "skipped 1 overlong token" in messages.text


def test_the_limit_on_a_record_follows_memory(write):
    path = write("a.jsonl", json.dumps({"text": "word " * 900_000}))
    assert len(next(read_documents(path, TextOptions(), Resources(memory=256 << 20)))[1]) == 4500000
    with pytest.raises(JetoolsError, match=r"line 1 is longer than the limit of 4 MiB.*--memory"):
        next(read_documents(path, TextOptions(), Resources(memory=128 << 20)))


def test_wrapped_prose_gets_a_warning(write, texts, messages):
    sentence = "The court, having heard both parties, finds for the claimant. "
    texts(write("sentences", f"{sentence}\n" * 30))
    assert "wrapped" not in messages.text
    texts(write("wrapped", textwrap.fill(sentence * 30, 72)))
    assert "--documents paragraph" in messages.text
