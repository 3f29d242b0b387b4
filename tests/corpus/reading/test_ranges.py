"""Files that are read by ranges or in batches, against the same bytes read as one stream."""

import gzip
import json
import random
import shutil

import pytest

from jetools.corpus.reading import layouts
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.documents import LineNames, joined_names
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources

PARTS = [b"word", b" ", b"\n", b"\r\n", b"\r", b"\xef\xbb\xbf", "é語😀".encode(), b"\xe9", b"\x80"]


def read(path, messages, fields=(), **options):
    blocks = Blocks(path, TextOptions(**options), Resources(12, 8 << 30), named=True, fields=fields)
    messages.clear()
    found = [(d.name, d.text.decode(), dict(d.fields)) for d in blocks.documents()]
    return found, messages.messages


@pytest.mark.parametrize("seed", range(20))
def test_ranges_give_what_a_stream_gives(seed, write, chunking, messages):
    rng = random.Random(seed)
    chunking(rng.choice([5, 30, 200]), 100)
    data = b"start\n" * 20 + b"".join(rng.choices([*PARTS, b"\0"], [60, 9] + [3] * 7 + [1], k=300))
    by_ranges = read(write("a", data), messages)
    assert by_ranges == read(write("a", gzip.compress(data)), messages)
    assert len(by_ranges[0]) > 20


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_rows_that_cross_a_range_keep_their_fields(name, write, chunking, messages):
    chunking(300, 1000)
    rows = [(f"d{n}", f"a\nb, c, d\n{n}" if n % 7 == 0 else "e", str(n % 3)) for n in range(400)]
    table = "id,text,day\n" + "".join(f'{key},"{text}",{day}\n' for key, text, day in rows)
    lines = (json.dumps({"id": key, "text": text, "day": int(day)}) for key, text, day in rows)
    path = write(name, table if name == "a.csv" else "\n".join(lines))
    expected = [(key, text.replace("\n", " "), {"day": day}) for key, text, day in rows]
    assert read(path, messages, ["day"])[0] == expected


def test_small_files_read_as_they_do_one_by_one(write, tmp_path, messages, monkeypatch):
    odd = [
        b"",
        b"a\r\nb.",
        b"caf\xe9.",
        b'{"text": "x"}',
        b"a\0b" + b" c" * 99,
        "é.".encode("utf-16"),
    ]
    odd += [gzip.compress(b"packed."), b"long. " * 9000, b"%PDF-1", b"a\xef\xbb\xbfb."]
    for n in range(150):
        write(
            f"{n // 50}/{n:03}.txt", odd[n // 7 % 10] if n > 20 and n % 7 == 0 else f"File {n}.\n"
        )
    quickly = read(tmp_path, messages, ["folder"], skip_unreadable=True)
    assert quickly[0][-1] == ("2/149.txt", "File 149. ", {"folder": "2"})
    monkeypatch.setattr(
        layouts, "plain_small_files", lambda _, paths, __: ((p, None) for p in paths)
    )
    assert read(tmp_path, messages, ["folder"], skip_unreadable=True) == quickly


def test_folders_give_fields_unless_the_file_has_them(write, tmp_path, messages):
    write("c/year=2020/city=New%20York/a.csv", "text\nx\ny\nz\n")
    write("c/year=2021/city=Rome/b.csv", "text,year\nv,1999\nw,\n")
    write("c/year=2022/city=__HIVE_DEFAULT_PARTITION__/c.jsonl", '{"text": "u"}\n')
    found = [fields for *_, fields in read(tmp_path / "c", messages, ["year", "city"])[0]]
    first = [{"year": "2020", "city": "New York"}] * 3
    assert found == [*first, {"year": "1999", "city": "Rome"}, {"city": "Rome"}, {"year": "2022"}]
    shutil.copy(write("d.txt", "prose"), tmp_path / "c")
    with pytest.raises(JetoolsError, match=r"d\.txt.*folders named year=VALUE"):
        read(tmp_path / "c", messages, ["year"])


def test_numbered_names_are_joined_as_a_list_would_be():
    names = LineNames("é.txt", range(98, 103))
    assert list(names[1:3]) == ["é.txt:99", "é.txt:100"] and names[-1] == "é.txt:102"
    for some in names, names[::2], names[:0]:
        assert joined_names(some) == "".join(f"{name}\n" for name in some).encode()
