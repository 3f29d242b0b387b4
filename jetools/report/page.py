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
SCRIPTS = ("dom.js", "words.js", "topics.js", "map.js", "charts.js", "main.js")


def render(content: dict[str, Any]) -> bytes:
    script = "\n".join(map(_asset, SCRIPTS))
    data = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    page = string.Template(_asset("page.html")).substitute(
        title=html.escape(content["title"]),
        style=_asset("style.css"),
        data=data.replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="backslashreplace")


def _asset(name: str) -> str:
    return (files("jetools.report") / "assets" / name).read_text("utf-8")
