"""A Model2Vec folder: a row for each token, and a Hugging Face tokenizer that names them."""

import json
import operator
import os
from collections.abc import Container, Iterable
from typing import Any

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.runtime.errors import JetoolsError, import_extra
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location, is_remote
from jetools.runtime.io.outputs import Output
from jetools.runtime.resources import Resources

TENSOR_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
FILES = (TENSOR_FILE, TOKENIZER_FILE, "config.json")
TENSOR = "embeddings"
UNKNOWN = "[UNK]"
# The library takes about so many times the sizes of the tensors and of the tokenizer.
_GROWTH = 2, 40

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


def read_tokens(path: str) -> list[str] | None:
    """The tokens of a word-level tokenizer, in the order of their rows. None for any other kind."""
    with open_input(path) as source:
        try:
            model = json.load(source)["model"]
            if model["type"] != "WordLevel":
                return None
            return sorted(model["vocab"], key=model["vocab"].__getitem__)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise JetoolsError(f"{path}: it is not a tokenizer. Copy it again.") from error


def read_folder(folder: str, resources: Resources) -> tuple[bytes, Floats]:
    """The tokenizer as JSON, and the row that Model2Vec itself adds for each of its ids."""
    if is_remote(folder):
        raise JetoolsError(
            f"{folder}: Model2Vec reads only local folders. Copy it to this machine."
        )
    library = import_extra("model2vec", "model2vec")
    sizes = (os.path.getsize(os.path.join(folder, name)) for name in (TENSOR_FILE, TOKENIZER_FILE))
    resources.spare_memory(sum(map(operator.mul, _GROWTH, sizes)), f"loading {folder}")
    try:
        # The library would take a relative path that it does not find for a name to download.
        model = library.StaticModel.from_pretrained(os.path.abspath(folder), force_download=False)
        ids = np.arange(len(model.tokens)) if model.token_mapping is None else model.token_mapping
        resources.spare_memory(8 * len(ids) * model.dim, f"loading {folder}")
        rows = model.embedding[ids].astype(np.float32, copy=False)
        if model.weights is not None:
            rows *= model.weights[:, None]
    except (JetoolsError, MemoryError):
        raise
    except Exception as error:  # The readers of tokenizers and tensors raise nothing narrower.
        raise JetoolsError(
            f"{folder}: Model2Vec cannot read it ({error}). Copy or download it again."
        ) from error
    if not np.isfinite(rows).all():
        raise JetoolsError(f"{folder}: its vectors hold NaN or infinity. Download it again.")
    if model.unk_token_id is not None:
        rows[model.unk_token_id] = 0
    return model.tokenizer.to_str().encode(), rows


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
