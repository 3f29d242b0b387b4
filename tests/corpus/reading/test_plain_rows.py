"""The C reader of plain rows, against the Python readers that it stands in for."""

import csv
import io
import json
import random

import pytest

from jetools.corpus.reading import layouts
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.corpus_file import ReadingRequest
from jetools.corpus.reading.documents import Piece
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources

PARTS = ["a", "b c", " ", "é", "語", "😀", '"', ",", "\t", "\n", "\r", "\\", "/", "\xa0", "\b"]
JSON_DAMAGE = [*'"\\,:{}[] \r\n0-.eE', "\\ud83d", "\\ude00", "\\ufeff", "\\u0000", "\\u00G9", "NaN"]
JSON_DAMAGE += ['"text":"z",', '"id":7,', '"te\\u0078t":"y",', "nul", "\x0c"]
TABLE_DAMAGE = [*'",\t\r\n ', '""', "\n\n", "\nid,text,more\n", "\n,,\n"]


def phrase(rng):
    return "".join(rng.choices(PARTS, [20, 20] + [1] * (len(PARTS) - 2), k=rng.randrange(6)))


def value(rng, depth=2):
    choices = [phrase(rng), rng.randrange(-5, 99), rng.random() * 1e-9, 1e30, True, False, None]
    if depth:
        items = [value(rng, depth - 1) for _ in range(rng.randrange(3))]
        choices += [items, dict(zip(["text", "id"], items, strict=False))]
    return rng.choice(choices)


def json_line(rng):
    items = [("text", phrase(rng)), ("id", value(rng, 0)), ("more", value(rng))]
    record = dict(rng.sample(items, rng.choice([2, 3, 3, 3])))
    gaps = rng.choice([(",", ":"), (" , ", "\t: ")])
    return json.dumps(record, ensure_ascii=rng.random() < 0.5, separators=gaps) + "\n"


def table_line(rng, separator, width):
    line, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(line, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow([phrase(rng) for _ in range(width)])
    return line.getvalue()


def damaged(rng, line, damage):
    if rng.random() < 0.7:
        return line
    at = rng.randrange(len(line))
    return line[:at] + rng.choice([*damage, "", ""]) + line[at + rng.randrange(2) :]


@pytest.fixture
def compare(monkeypatch, messages, chunking):
    """Reads a file both ways, and returns the share of its documents that C read."""

    def outcome(path, named, options):
        messages.clear()
        reading = TextOptions(skip_unreadable=True, **options)
        try:
            fields = ["id"] if named and b"id" in path.read_bytes()[:20] else []
            pieces = list(Blocks([path], reading, Resources(threads=1), None, named, fields))
        except JetoolsError as error:
            return b"", str(error)
        names = [name for piece in pieces for name in piece.names]
        names += [dict(values) for piece in pieces for values in piece.fields]
        return b"".join(piece.text for piece in pieces), names, messages.messages

    def both_ways(rng, path, **options):
        named, taken, packed = rng.random() < 0.7, [], layouts.packed
        chunking(rng.choice([50, 1 << 18]), 1 << 20)

        def counting(documents, request):
            documents = list(documents)
            taken.extend(d.text.count(b"\n") for d in documents if isinstance(d, Piece))
            return packed(documents, request)

        with monkeypatch.context() as patch:
            patch.setattr(layouts, "packed", counting)
            found = outcome(path, named, options)
        with monkeypatch.context() as patch:
            patch.setattr(ReadingRequest, "takes_plain_rows", False)
            assert found == outcome(path, named, options)
        return sum(taken) / max(found[0].count(b"\n"), 1)

    return both_ways


def test_json_lines_read_as_in_python(write, compare):
    shares = []
    for seed in range(60):
        rng = random.Random(seed)
        lines = [damaged(rng, json_line(rng), JSON_DAMAGE) for _ in range(150)]
        shares.append(
            compare(rng, write(f"{seed}.jsonl", "".join(['{"id": 0, "text": ""}\n', *lines])))
        )
    assert sum(shares) > 0.4 * len(shares)


@pytest.mark.parametrize("quoting", ["auto", "csv", "none"])
@pytest.mark.parametrize("header", ["id,text,more", "text\tid", "text"])
def test_tables_read_as_in_python(write, compare, header, quoting):
    separator, shares = "\t" if "\t" in header else ",", []
    for seed in range(20):
        rng, width = random.Random(seed), len(header.split(separator))
        lines = [damaged(rng, table_line(rng, separator, width), TABLE_DAMAGE) for _ in range(150)]
        start = f"{header}\n" + (separator.join("x" * width) + "\n") * 50
        shares.append(compare(rng, write(f"{seed}.csv", "".join([start, *lines])), quoting=quoting))
    assert sum(shares) > 0.3 * len(shares)


def test_more_rows_than_one_call_takes_keep_their_names(write, documents):
    path = write("a.jsonl", "".join(f'{{"text": "w{n}"}}\n' for n in range(1, 9000)))
    assert documents(path) == [(f"a.jsonl:{n}", f"w{n}") for n in range(1, 9000)]


def test_deep_values_are_passed_over(write, texts):
    deep = '{"text": "b", "more": ' + "[" * 200 + "]" * 200 + "}\n"
    assert texts(write("a.jsonl", '{"text": "a"}\n' * 3 + deep)) == [*"aaab"]
