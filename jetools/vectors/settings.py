"""How a model is opened and exported."""

import dataclasses
import math

from jetools.corpus.settings import TOKENIZERS, check_encoding
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import Settings, option

SIDES = ("sum", "word", "context")
EXPORT_FORMATS = (
    "word2vec",
    "word2vec-binary",
    "glove",
    "npz",
    "safetensors",
    "projector",
    "tsv",
    "fasttext",
    "model2vec",
)
# The formats that record the type of their values.
_TYPED_FORMATS = ("npz", "safetensors", "model2vec")


@dataclasses.dataclass(frozen=True)
class ModelOptions(Settings):
    """How a model is opened. `side` chooses its word vectors, its context vectors or their sum.

    The rest supply what other tools' files do not record: `vocab` is a file of their words,
    `tokenizer` names the rules that split text for them, and `model_encoding` decodes their words.
    """

    side: str | None = option(
        None,
        "Use the word vectors, the context vectors, or their sum.",
        choices=SIDES,
        shown="the model's own",
    )
    vocab: Location | None = option(
        None,
        "The words of GloVe's binary files or the Projector's, which hold none.",
        metavar="FILE",
    )
    tokenizer: str | None = option(
        None,
        "How to split text for another tool's vectors.",
        choices=TOKENIZERS,
        shown="words if they are lower-cased, else whitespace",
    )
    model_encoding: str | None = option(
        None,
        "The encoding of the words in another tool's vectors.",
        metavar="NAME",
        shown="UTF-8, else Windows-1252",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.model_encoding)


@dataclasses.dataclass(frozen=True)
class ExportSettings(Settings):
    """What `export` writes.

    `format` is one of EXPORT_FORMATS, and `dtype` the type of the values where it stores an array.
    `top` keeps only so many of the most frequent words. For STE, `per_topic` writes a word's vector
    in each topic, and `per_sense` its vector for each sense, in place of one vector a word.
    """

    format: str = option(
        EXPORT_FORMATS[0],
        "projector also writes the words, to NAME.metadata.tsv for -o NAME.tsv. "
        "model2vec writes a folder.",
        choices=EXPORT_FORMATS,
    )
    per_topic: bool = option(
        False, "Write a row, named word#topic, for each topic in which STE saw a word."
    )
    top: int | None = option(
        None, "Write only the N most frequent words.", range=(1, math.inf), metavar="N", shown="all"
    )
    dtype: str = option(
        "float32",
        "float16 halves the vectors of npz, safetensors and model2vec.",
        choices=("float32", "float16"),
    )
    per_sense: bool = option(
        False, "Write a row, named word#sN, for each sense that `jetools neighbors` lists."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dtype != "float32" and self.format not in _TYPED_FORMATS:
            raise UsageError(
                f"--format {self.format} cannot hold {self.dtype}. Leave out --dtype, or choose "
                f"one of {', '.join(_TYPED_FORMATS)}."
            )
        if self.per_topic and self.per_sense:
            raise UsageError("--per-topic and --per-sense write different rows. Choose one.")
        if self.split_by and self.format in ("fasttext", "model2vec"):
            raise UsageError(
                f"--format {self.format} holds one vector a word. Leave out {self.split_by}."
            )

    @property
    def split_by(self) -> str | None:
        """The option that gives a word several rows, if one was chosen."""
        return "--per-topic" if self.per_topic else "--per-sense" if self.per_sense else None
