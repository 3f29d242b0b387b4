"""Reads a report back without a browser."""

import base64
import itertools
import json
from html.parser import HTMLParser

import numpy as np

HOSTILE = ["</script><script>window.injected=1</script>", "<!--<script>", '"><b>$title$data&']
FORMULA = '=cmd|"x",y'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.data = [], None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.data is None and self.tags and self.tags[-1][1].get("id") == "data":
            self.data, self.size = json.loads(data, object_hook=unpacked), len(data.encode())
            self.data["senses"] = senses_by_word(self.data["senses"])
            if found := self.data["wordTopics"]:
                self.data["wordTopics"] = cut(zip(found["topics"], found["shares"]), found["sizes"])  # noqa: B905


def unpacked(value):
    if "packed" not in value:
        return value
    return np.frombuffer(base64.b64decode(value["bytes"]), value["packed"].lower()).tolist()


def cut(values, sizes):
    values = iter(values)
    return [list(itertools.islice(values, size)) for size in sizes]


def senses_by_word(arrays):
    """A sense is [topics, share, neighbours, cosines, count, judged]."""
    count = sum(arrays["sizes"])
    near, cosines = (np.reshape(arrays[key], (count, -1)) for key in ("neighbors", "cosines"))
    shares, *uses = (arrays[key] for key in ("shares", "counts", "judged"))
    topics = cut(arrays.get("topics", []), arrays.get("topicSizes", [0] * count))
    lists = (
        [row[ids >= 0].tolist() for row, ids in zip(a, near, strict=True)] for a in (near, cosines)
    )
    return cut(map(list, zip(topics, shares, *lists, *uses, strict=True)), arrays["sizes"])
