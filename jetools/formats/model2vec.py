"""A Model2Vec folder: a row for each token, and a Hugging Face tokenizer that names them."""

import json
import os

from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location, is_remote

TENSOR_FILE, TOKENIZER_FILE, CONFIG_FILE = "model.safetensors", "tokenizer.json", "config.json"
TENSOR = "embeddings"
UNKNOWN = "[UNK]"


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
