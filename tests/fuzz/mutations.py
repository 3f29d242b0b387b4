"""Changes a container's content and writes correct checksums, so that its parsers are reached."""

import json
import struct
import zlib

import numpy as np

from jetools.formats.container import ALIGNMENT, DTYPES

PREAMBLE_BYTES = 32
FRAME = struct.Struct("<4sIQ")
NUMBERS = [0, 1, 2, 3, 7, -1, 255, 4096, 65535, 2**31 - 1, 2**32 - 1, 2**62, 2**63 - 1]
FLOATS = [0.0, -1.0, 0.5, 1e-45, 1e-20, 1e20, 3e38, float("inf"), float("nan")]
VALUES = [*NUMBERS, *FLOATS, 10**400, None, True, "", "words", "\ud800", [], {}, [0, 1], [[]]]


def split(data):
    """The blocks of a container, as [tag, description, payload]."""
    blocks, offset = [], PREAMBLE_BYTES
    while offset < len(data):
        tag, text_size, size = FRAME.unpack_from(data, offset)
        text = offset + FRAME.size + 4
        payload = text + text_size + 4
        description = json.loads(data[text : text + text_size])
        blocks.append([tag, description, data[payload : payload + size]])
        offset = payload + size + 4
    return blocks


def join(preamble, blocks):
    data = bytearray(preamble)
    for tag, description, payload in blocks:
        text = json.dumps(description).encode()
        text += b" " * (-(len(data) + FRAME.size + len(text) + 8) % ALIGNMENT)
        for part in (FRAME.pack(tag, len(text), len(payload)), text, payload):
            data += part + struct.pack("<I", zlib.crc32(part))
    return bytes(data)


def mutate_container(data, random):
    blocks = split(data)
    change = random.choices([_change_json, _change_items, _resize, _drop], [8, 8, 2, 1])[0]
    change(blocks, random)
    return join(data[:PREAMBLE_BYTES], blocks)


def mutate_bytes(data, random):
    """For the seeded run in the test suite; atheris has its own, guided by comparisons."""
    start = random.randrange(len(data) + 1)
    if random.random() < 0.5:  # a binary file's offsets stay right only if its length does
        return data[:start] + random.randbytes(1) + data[start + 1 :]
    inserted = random.choice([b"", b"\n", b'"', b"\xff", random.randbytes(3), data[:9]])
    return data[:start] + inserted + data[start + random.choice([0, 1, 3, len(data)]) :]


def _change_json(blocks, random):
    _, description, _ = random.choice([blocks[0]] * len(blocks) * 2 + blocks)
    if not (places := list(_places(description))):
        return
    parent, key = random.choice(places)
    if random.random() < 0.15:
        del parent[key]
    elif type(parent[key]) is int and random.random() < 0.5:
        parent[key] = max(parent[key] + random.randint(-9, 9), 0)
    else:
        parent[key] = json.loads(json.dumps(random.choice(VALUES)))


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def _change_items(blocks, random):
    block = random.choice(blocks)
    dtype = block[1].get("dtype") if block[1].get("dtype") in DTYPES else "<u4"
    if not block[2] or len(block[2]) % np.dtype(dtype).itemsize:
        return
    items = np.frombuffer(block[2], dtype).copy()
    start = random.randrange(len(items))
    where = random.choice([start, start, slice(start, None), slice(None)])
    values = [*(FLOATS if items.dtype.kind == "f" else NUMBERS), random.choice(items)]
    items[where] = np.array(random.choice(values)).astype(dtype)
    block[2] = items.tobytes()


def _resize(blocks, random):
    """Every array of one length gets another, since a lone wrong shape is refused at once."""
    arrays = [block for block in blocks if _is_whole_array(block)]
    if not arrays:
        return
    old = random.choice(arrays)[1]["shape"][0]
    new = random.choice([0, 1, max(old - 1, 0), old + 1])
    for block in arrays:
        shape = block[1]["shape"]
        if shape[0] == old:
            items = np.frombuffer(block[2], block[1]["dtype"]).reshape(shape)
            shape[0] = new
            block[2] = np.resize(items, shape).tobytes()


def _is_whole_array(block):
    try:
        items = np.frombuffer(block[2], DTYPES[DTYPES.index(block[1]["dtype"])])
        return list(items.reshape(block[1]["shape"]).shape) == block[1]["shape"] != []
    except (KeyError, TypeError, ValueError, OverflowError):
        return False


def _drop(blocks, random):
    if len(blocks) > 2:
        del blocks[random.randrange(1, len(blocks) - 1)]
        blocks[-1][1]["blocks"] = len(blocks) - 1
