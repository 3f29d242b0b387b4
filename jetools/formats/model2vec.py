"""A Model2Vec folder: a row for each token, and a Hugging Face tokenizer that names them."""

import json
import os
from collections.abc import Container, Iterable
from typing import Any

from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location, is_remote
from jetools.runtime.io.outputs import Output

TENSOR_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
FILES = (TENSOR_FILE, TOKENIZER_FILE, "config.json")
TENSOR = "embeddings"
UNKNOWN = "[UNK]"

_PHRASE = {"single_word": True, "normalized": True, "special": False}
_PHRASE |= {"lstrip": False, "rstrip": False}
_LETTERS = r"[\p{L}\p{M}\p{N}]+"
_COMMON_ELISION = r"(?i)(?<=\b[cdjlmnst]|\bqu|\bun|ll)'(?=[aeiouyhà-ü])"
_TIDYING = [
    ("[\u00ad\u2060\ufeff]", ""),
    ("\u2019", "'"),
    (r"\s+", " "),
    (r"(?<=\p{L})Σ(?!\p{L})", "ς"),  # the library lower-cases each character alone
]
# Our tokenizers in the terms of Hugging Face's: the normal form (which also brings lower case),
# replacements, and the pattern of a token. That of `unicode` covers its common rules only.
_RULES = {
    "whitespace": (None, [("[\r\ufeff]", ""), ("[ \t\n]+", " ")], "[^ ]+"),
    "words": (
        "NFC",
        _TIDYING,
        rf"{_LETTERS}(?:(?:(?<=[\p{{L}}\p{{M}}])'(?=\p{{L}})|[{chr(0x200C)}{chr(0x200D)}]+){_LETTERS})*",
    ),
    "unicode": (
        "NFKC",
        [*_TIDYING, ("İ", "i"), (_COMMON_ELISION, " ")],
        r"https?://\S*[\w/]|[\w.+-]+@\w+(?:[.-]\w+)+|\b\p{L}(?:\+\+|#)"
        r"|[#@]?\w+(?:(?:(?<=\p{L})[.'·](?=\p{L})|(?<=\d)[.,;'](?=\d))\w+)*|\p{So}",
    ),
}


def vectors_file(location: Location) -> Location:
    """The file of vectors in a Model2Vec folder. Any other location stands for itself."""
    inside = os.path.join(location, TENSOR_FILE)
    return inside if not is_remote(location) and os.path.isfile(inside) else location


def read_tokens(path: str) -> list[str]:
    """The tokens of a word-level tokenizer, in the order of their rows."""
    with open_input(path) as source:
        try:
            model = json.load(source)["model"]
            if model["type"] != "WordLevel":
                raise JetoolsError(
                    f"{path}: its tokens are {model['type']} pieces of words, and jetools needs "
                    "whole words. Encode your words with Model2Vec, and save those vectors."
                )
            tokens = sorted(model["vocab"], key=model["vocab"].__getitem__)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise JetoolsError(f"{path}: it is not a tokenizer. Copy it again.") from error
    return tokens


def write_config(output: Output, width: int, dtype: str) -> None:
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": width,
        "embedding_dtype": dtype,
        "normalize": True,
        "max_length": None,
    }
    output.write(json.dumps(config, indent=2).encode() + b"\n")


def write_tokenizer(
    output: Output, blocks: Iterable[list[str]], rules: str, phrases: Container[str]
) -> None:
    """A word-level tokenizer of these blocks of tokens, and then UNKNOWN.

    `phrases` are the tokens that hold spaces. Such *added tokens* are matched before the text is
    split, the longest first.
    """
    output.write(b'{"version": "1.0", "model": {"type": "WordLevel", "vocab": {')
    count, added = 0, []
    for block in blocks:
        ids = {token: number for number, token in enumerate(block, count)}
        output.write(json.dumps(ids, ensure_ascii=False)[1:-1].encode() + b", ")
        added += [
            {"id": ids[token], "content": token, **_PHRASE} for token in ids if token in phrases
        ]
        count += len(block)
    normal_form, replacements, token = _RULES[rules]
    steps: list[dict[str, Any]] = [{"type": normal_form}] if normal_form else []
    steps += [
        {"type": "Replace", "pattern": {"Regex": old}, "content": new} for old, new in replacements
    ]
    rest = {
        "added_tokens": added,
        "normalizer": {
            "type": "Sequence",
            "normalizers": [*steps, {"type": "Lowercase"}] if normal_form else steps,
        },
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": token},
            "behavior": "Removed",
            "invert": True,
        },
    }
    output.write(f'"{UNKNOWN}": {count}}}, "unk_token": "{UNKNOWN}"}}, '.encode())
    output.write(json.dumps(rest, ensure_ascii=False)[1:].encode() + b"\n")
