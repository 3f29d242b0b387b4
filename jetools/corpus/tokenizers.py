"""Cuts text into tokens."""

import re
import unicodedata


def tokenize(text: str, tokenizer: str) -> list[str]:
    if tokenizer == "whitespace":
        return re.findall(r"[^ \t\n]+", text.replace("\r", ""))
    text = re.sub("[\u00ad\ufeff\u2060]", "", text).replace("\u2019", "'")
    text = unicodedata.normalize("NFC", text).lower()
    return re.findall(r"[^\W_]+(?:(?<=[^\W\d_])'(?=[^\W\d_])[^\W_]+)*", text)
