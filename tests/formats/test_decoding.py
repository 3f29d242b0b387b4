import random

from jetools.formats import _utf8
from jetools.formats.decoding import AS_WINDOWS_1252, as_utf8


def test_the_utf8_check_agrees_with_pythons(build):
    rng = random.Random(3)
    edges = b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5"
    for _ in range(3000):
        data = b"a" * rng.randrange(70) + bytes(rng.choices(edges, k=rng.randrange(1, 5)))
        data += b"\n" * rng.choice([0, 70])
        try:
            expected = len(data.decode().encode())
        except UnicodeDecodeError as error:
            expected = error.start
        assert _utf8.valid_prefix(build, data) == expected
        assert _utf8.count_lines(build, data) == data.count(b"\n")


def test_only_invalid_bytes_become_windows_1252_wherever_chunks_are_cut():
    rng = random.Random(0)
    spellings = [(c.encode(), c) for c in "aé語😀\n"]
    spellings += [(b"\xe9 ", "é "), (b" \x93", " “"), (b" \x81", " \x81"), (b"\xe2\x80 ", "â€ ")]
    for _ in range(300):
        chosen = [*rng.choices(spellings, k=8), (b"\xf0\x9f", "ðŸ")]
        data, size, errors = b"".join(raw for raw, _ in chosen), rng.randrange(1, 9), []
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        decoded = [c.decode() for c in as_utf8(chunks, "utf-8", AS_WINDOWS_1252, errors.append)]
        assert "".join(decoded) == "".join(text for _, text in chosen)
        assert len(errors) == 1
