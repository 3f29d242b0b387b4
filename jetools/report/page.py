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
    """Without "<", so that no text can end the element that holds it."""
    data = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return data.replace("<", "\\u003c").encode(errors="backslashreplace")


def render(content: dict[str, Any]) -> bytes:
    script = "\n".join(map(_asset, SCRIPTS))
    page = string.Template(_asset("page.html")).substitute(
        title=html.escape(content["title"]),
        style=_asset("style.css"),
        data=as_json(content).decode(),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="backslashreplace")


def _asset(name: str) -> str:
    return (files("jetools.report") / "assets" / name).read_text("utf-8")
