"""What inference needs to know of how a model was trained, as its file stores it."""

import dataclasses

from jetools.formats.container import Container, Header, corrupt
from jetools.ste.settings import MAX_DOCUMENT_TOKENS, PASSAGE_TOKENS, SteSettings

HEADER_KEY = "inference"


@dataclasses.dataclass(frozen=True)
class InferenceConstants:
    """A document's mixture is the mean over passages of at most `passage_tokens` known words.

    With 0, a document is fitted whole.
    """

    passage_tokens: int = 0

    @classmethod
    def of(cls, settings: SteSettings) -> "InferenceConstants":
        return cls(min(settings.split_docs or 0, PASSAGE_TOKENS) if settings.passages else 0)

    def header(self) -> Header:
        return {HEADER_KEY: dataclasses.asdict(self)}

    @classmethod
    def read(cls, container: Container) -> "InferenceConstants":
        tokens = container.field(HEADER_KEY, dict).get("passage_tokens")
        if type(tokens) is not int or not 0 <= tokens <= MAX_DOCUMENT_TOKENS:
            allowed = f"a whole number from 0 to {MAX_DOCUMENT_TOKENS}"
            raise corrupt(container.label, f"{HEADER_KEY}.passage_tokens is not {allowed}")
        return cls(tokens)
