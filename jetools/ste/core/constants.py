"""The constants of inference that differ between models, and so are stored in their files."""

import dataclasses
from typing import Any

from jetools.formats.container import Container, Header, corrupt
from jetools.ste.settings import MAX_DOCUMENT_TOKENS

HEADER_KEY = "inference"


def _constant(default: float, highest: float) -> Any:
    return dataclasses.field(default=default, metadata={"highest": highest})


@dataclasses.dataclass(frozen=True)
class InferenceConstants:
    """The defaults are what a new model gets. A value of 0 turns its step off."""

    # A document's mixture is the average over equal passages of at most this many known words.
    passage_tokens: int = _constant(0, MAX_DOCUMENT_TOKENS)
    # A passage's shares are multiplied by exp(this * its TF-IDF cosine with each topic). Eq. 8 sees
    # only subsampled pairs, and so misses the one keyword that may place a short text.
    profile_weight: float = _constant(10.0, 40)

    def header(self) -> Header:
        return {HEADER_KEY: dataclasses.asdict(self)}

    @classmethod
    def read(cls, container: Container) -> "InferenceConstants":
        stored, values = container.field(HEADER_KEY, dict), {}
        for field in dataclasses.fields(cls):
            value = values[field.name] = stored.get(field.name)
            highest = field.metadata["highest"]
            if type(value) not in (int, field.type) or not 0 <= stored[field.name] <= highest:
                kind = "a whole number" if field.type is int else "a number"
                raise corrupt(
                    container.label, f"{HEADER_KEY}.{field.name} is not {kind} from 0 to {highest}"
                )
        return cls(**values)
