"""What `jetools-pipeline --init-from` names: an earlier OUTDIR, or one model."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from jetools.corpus.settings import AUTO
from jetools.models import load_model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, is_remote
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.vectors.settings import ModelOptions


@dataclasses.dataclass(frozen=True)
class EarlierResults:
    """The start of each trainer, and the `vocabulary` to extend, which other tools' vectors lack.

    `options` has their values for those of the pipeline's options that shape the space.
    """

    wemap: Location | None = None
    ste: Location | None = None
    vocabulary: Location | None = None
    options: dict[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def find(
        cls, location: Location | None, folder: Location, resources: Resources
    ) -> "EarlierResults":
        """`folder` is the new OUTDIR."""
        if location is None:
            return cls()
        made = [Path(location, name) for name in ("wemap.bin", "ste.bin")]
        starts: list[Location] = [path for path in made if path.exists()] or [location]
        places = [Path(start) for start in starts if not is_remote(start)]
        if any(os.path.realpath(folder) in _folders_of(place) for place in places):
            raise UsageError(
                f"{location}: the new models would replace what they start from. Choose another "
                "OUTDIR."
            )
        model = load_model(starts[-1], ModelOptions(), resources)
        options: dict[str, Any] = {"dim": model.table.dim}
        if model.trained is None:
            return cls(starts[0], starts[-1], None, options)
        stored = {**getattr(model.trained, "counting", {}), **model.trained.options}
        options |= {name: stored[name] for name in ("window", "topics") if name in stored}
        return cls(starts[0], starts[-1], starts[-1], {**options, "tokenizer": model.tokenizer})

    def check(self, tokenizer: str, settings: SteSettings) -> None:
        """Refuses now what a trainer would refuse only after the counting."""
        theirs = self.options
        given = {"tokenizer": tokenizer, "dim": settings.dim}
        if settings.keep_topics and settings.topics < theirs.get("topics", 0):
            given["topics"] = settings.topics
        for name, value in given.items():
            if value != AUTO and theirs.get(name, value) != value:
                raise UsageError(
                    f"{self.ste}: it has --{name} {theirs[name]}, which an update keeps, but "
                    f"--{name} is {value}. Leave that option out."
                )


def _folders_of(path: Path) -> set[str]:
    """The folder that a file is named in, and the one that it is in if that name is a link."""
    return {os.path.realpath(path.parent), os.path.dirname(os.path.realpath(path))}
