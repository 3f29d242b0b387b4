"""A reader written from docs/formats.md alone, which shares no code with the real one."""

import json
import math
import struct
import zlib


def read_blocks(data):
    at = 0

    def checked(size):
        nonlocal at
        piece, at = data[at : at + size], at + size + 4
        assert struct.unpack_from("<I", data, at - 4) == (zlib.crc32(piece),)
        return piece

    magic, version, kind = struct.unpack("<8sI16s", checked(28))
    assert (magic, version) == (bytes.fromhex("89 4A 45 54 0D 0A 1A 0A"), 1)
    blocks = []
    while at < len(data):
        tag, description_size, payload_size = struct.unpack("<4sIQ", checked(16))
        description = json.loads(checked(description_size))
        assert at % 64 == 0
        blocks.append((tag.decode(), description, checked(payload_size)))
    return kind.rstrip(b"\0").decode(), blocks


def elements(description, payload):
    code = {"|u1": "B", "<i8": "q"}[description["dtype"]]
    return struct.unpack(f"<{math.prod(description['shape'])}{code}", payload)


def test_records_can_be_read_from_the_specification(jetools, tmp_path):
    # 300 words that all meet make 90,000 records, which is two chunks.
    words = ["naïve", *(f"w{n}" for n in range(299))]
    (tmp_path / "text").write_text(" ".join(words * 2) + "\nnaïve\n", encoding="utf-8")
    jetools("vocab", "text", "--min-count", 1, "-o", "vocab")
    options = ["--window", 300, "--asymmetric", "--no-distance-weighting"]
    kind, blocks = read_blocks(jetools("cooccur", "text", "--vocab", "vocab", *options).stdout)

    assert kind == "records"
    assert [tag for tag, _, _ in blocks] == ["HEAD", *["ARRY"] * 3, "CHNK", "CHNK", "END "]
    header, trailer = blocks[0][1], blocks[-1][1]
    assert header["options"] == {"window": 300, "symmetric": False, "distance_weighting": False}
    assert header["vocabulary"]["tokenizer"] == "whitespace"
    assert [header[k] for k in ("shuffled", "seed", "shard")] == [False, None, None]

    arrays = {d["name"]: elements(d, payload) for tag, d, payload in blocks if tag == "ARRY"}
    text, ends = bytes(arrays["vocabulary.words.bytes"]), arrays["vocabulary.words.ends"]
    read = [text[start:end].decode() for start, end in zip((0, *ends), ends, strict=False)]
    assert sorted(read) == sorted(words)
    assert (read[0], arrays["vocabulary.counts"][:2]) == ("naïve", (3, 2))

    chunks = [list(struct.iter_unpack("<IIf", p)) for tag, _, p in blocks if tag == "CHNK"]
    records = chunks[0] + chunks[1]
    assert len(chunks[0]) == 65_536
    assert records == sorted(records)
    counts = {(read[word], read[context]): count for word, context, count in records}
    assert (counts["naïve", "w0"], counts["w0", "naïve"]) == (2, 1)
    assert trailer == {"blocks": 6, "records": 90_000, "weight": sum(counts.values())}
