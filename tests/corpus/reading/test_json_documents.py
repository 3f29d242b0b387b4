import json

import pytest

from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents

CHATS = [
    {"title": "Hi", "turns": [{"by": "a", "said": "one two"}, {"by": "b"}, {"said": "three"}]},
    {"title": None, "turns": []},
]


def test_paths_reach_into_lists(write, texts, messages):
    path = write("a.jsonl", "\n".join(map(json.dumps, CHATS)))
    assert texts(path, text_field="turns.said") == ["one two three", ""]
    assert texts(path, text_field=["turns.2.said", "title"]) == ["three Hi", ""]
    assert "with blanks" not in messages.text
    for wrong in ("turns", "said"):
        with pytest.raises(JetoolsError, match=r"turns\.by, turns\.said"):
            texts(path, text_field=wrong)


def test_a_list_inside_the_only_object_gets_a_warning(write, texts, messages):
    path = write("a.json", '{"rows": [{"text": "a"}, {"text": "b"}]}')
    assert texts(path, text_field="rows.text") == ["a b"]
    assert "all of its items are one document" in messages.text


def test_tokens_with_blanks_get_a_warning(write, texts, messages):
    texts(write("a.jsonl", '{"text": ["new", "york"]}'))
    assert "with blanks" not in messages.text
    texts(write("b.jsonl", '{"text": ["new york", "city"]}'))
    assert "tokens with blanks" in messages.text


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", '["a", "b"]\n', ["a b"]),
        ("a.jsonl", '"a b"\nnull\n"c"\n', ["a b", "", "c"]),
        ("a.json", '[["a", "b"], [], ["c"]]', ["a b", "", "c"]),
        ("a.json", '[["a", "b"],\n["c"]\n]', ["a b", "c"]),
        ("a.json", '["a", "b"]\n[]\n["c"]', ["a b", "", "c"]),
        ("a", '{}\n{"text": NaN}\n{"text": [["a"], ["b", "c"]]}', ["", "", "a b c"]),
        ("a", '[{"text": "a"}]\n[{"text": "b"}, {"text": "c"}]', ["a", "b", "c"]),
    ],
)
def test_items_of_other_kinds(name, content, expected, write, texts):
    assert texts(write(name, content)) == expected


@pytest.mark.parametrize("end", ["", ",", ', {"text": "c', ' {"text": "c"}]', ",]"])
def test_a_broken_array_is_an_error(end, write, texts):
    with pytest.raises(JetoolsError, match="item 3 is not valid JSON"):
        texts(write("a.json", '[{"text": "a"}, {"text": "b"}' + end))


def test_an_array_may_be_longer_than_a_record(write):
    path, small = (
        write("a.json", json.dumps([{"text": "ab " * 4000}] * 400)),
        Resources(1, 128 << 20),
    )
    assert len(list(read_documents(path, TextOptions(), small))) == 400
    with pytest.raises(JetoolsError, match="item 1 is longer than the limit of 4 MiB"):
        list(
            read_documents(write("b", json.dumps([{"text": "ab " * 2**21}])), TextOptions(), small)
        )


def test_a_record_of_very_many_values_is_refused_before_it_is_parsed(write):
    path = write("a.jsonl", json.dumps({"text": "a", "marks": [{}] * 200_000}))
    with pytest.raises(JetoolsError, match=r"line 1 takes about.*Raise --memory to 228M"):
        list(read_documents(path, TextOptions(), Resources(memory=128 << 20)))
    assert len(list(read_documents(path, TextOptions(), Resources(memory=228 << 20)))) == 1
