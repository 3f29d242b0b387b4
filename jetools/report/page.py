"""Joins the assets and the data into one file.

Users' text enters only as JSON, and the scripts put it in the page only as text nodes. The page's
policy lets no other script run and nothing be fetched.
"""

import base64
import hashlib
import html
import json
import string
from importlib.resources import files
from typing import Any

import numpy as np

from jetools.runtime.arrays import AnyArray

# One module, in this order.
SCRIPTS = (
    "dom.js",
    "words.js",
    "topics.js",
    "overview.js",
    "trends.js",
    "changes.js",
    "documents.js",
    "map.js",
    "charts.js",
    "downloads.js",
    "main.js",
)
# With the scripts and the style, this keeps the page under 10 MB, which most mail servers accept.
MAX_DATA_BYTES = 9_800_000


def as_json(content: dict[str, Any]) -> bytes:
    """The content without "<", so that no text can end the element that holds it."""
    data = json.dumps(
        content, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_packed
    )
    return data.replace("<", "\\u003c").encode(errors="backslashreplace")


def render(title: str, data: bytes) -> bytes:
    """The whole page, around `data` from `as_json`."""
    script = "\n".join(map(_asset, SCRIPTS))
    values = {
        "title": html.escape(title),
        "style": _asset("style.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    halves = (
        string.Template(half).substitute(values) for half in _asset("page.html").split("$data")
    )
    return data.join(half.encode(errors="backslashreplace") for half in halves)


def _packed(array: AnyArray) -> dict[str, str]:
    """An array of integers as base64, which dom.js turns into a flat typed array.

    That is far quicker to write than a list, and shorter.
    """
    largest = np.abs(array.astype(np.int64)).max(initial=0)
    kind = next((f"Int{n}" for n in (8, 16, 32) if largest < 1 << n - 1), "Float64")
    data = array.astype(np.dtype(kind.lower()).newbyteorder("<")).tobytes()
    return {"packed": kind, "bytes": base64.b64encode(data).decode()}


def _asset(name: str) -> str:
    return (files("jetools.report") / "assets" / name).read_text("utf-8")
