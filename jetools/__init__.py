"""Word vectors, topics and word senses from text, on CPUs."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "AnalogyTask",
    "Bootstrap",
    "Checkpointing",
    "ClassifyTask",
    "CoherenceTask",
    "CooccurSettings",
    "ExportSettings",
    "HeldoutTask",
    "JetoolsError",
    "MergeSettings",
    "Model",
    "ModelOptions",
    "NerTask",
    "OutlierTask",
    "Resources",
    "RetrievalTask",
    "ScwsTask",
    "ShuffleSettings",
    "SimilarityTask",
    "SteSettings",
    "Stopped",
    "TextOptions",
    "UnknownWordError",
    "UsageError",
    "VocabSettings",
    "WemapSettings",
    "WicTask",
    "count_cooccurrences",
    "evaluate",
    "export",
    "infer",
    "info",
    "load",
    "merge",
    "neighbors",
    "shuffle",
    "topics",
    "train_ste",
    "train_wemap",
    "vocab",
    "write_report",
]

# Each name is imported on first use, so that `jetools --help` does not wait for NumPy.
_MODULES = {
    "api.cooccur": ["count_cooccurrences"],
    "api.evaluate": ["evaluate"],
    "api.export": ["export"],
    "api.infer": ["infer"],
    "api.info": ["info"],
    "api.load": ["load"],
    "api.merge": ["merge"],
    "api.neighbors": ["neighbors"],
    "api.report": ["write_report"],
    "api.shuffle": ["shuffle"],
    "api.topics": ["topics"],
    "api.train_ste": ["train_ste"],
    "api.train_wemap": ["train_wemap"],
    "api.vocab": ["vocab"],
    "cooccur.settings": ["CooccurSettings", "MergeSettings", "ShuffleSettings"],
    "corpus.settings": ["TextOptions", "VocabSettings"],
    "evaluation.settings": [
        "ClassifyTask",
        "NerTask",
        "RetrievalTask",
        "AnalogyTask",
        "Bootstrap",
        "CoherenceTask",
        "HeldoutTask",
        "OutlierTask",
        "ScwsTask",
        "SimilarityTask",
        "WicTask",
    ],
    "models": ["Model"],
    "runtime.errors": ["JetoolsError", "Stopped", "UnknownWordError", "UsageError"],
    "runtime.resources": ["Resources"],
    "runtime.settings": ["Checkpointing"],
    "ste.settings": ["SteSettings"],
    "vectors.settings": ["ExportSettings", "ModelOptions"],
    "wemap.settings": ["WemapSettings"],
}

if TYPE_CHECKING:
    from jetools.api.cooccur import count_cooccurrences
    from jetools.api.evaluate import evaluate
    from jetools.api.export import export
    from jetools.api.infer import infer
    from jetools.api.info import info
    from jetools.api.load import load
    from jetools.api.merge import merge
    from jetools.api.neighbors import neighbors
    from jetools.api.report import write_report
    from jetools.api.shuffle import shuffle
    from jetools.api.topics import topics
    from jetools.api.train_ste import train_ste
    from jetools.api.train_wemap import train_wemap
    from jetools.api.vocab import vocab
    from jetools.cooccur.settings import CooccurSettings, MergeSettings, ShuffleSettings
    from jetools.corpus.settings import TextOptions, VocabSettings
    from jetools.evaluation.settings import (
        AnalogyTask,
        Bootstrap,
        ClassifyTask,
        CoherenceTask,
        HeldoutTask,
        NerTask,
        OutlierTask,
        RetrievalTask,
        ScwsTask,
        SimilarityTask,
        WicTask,
    )
    from jetools.models import Model
    from jetools.runtime.errors import JetoolsError, Stopped, UnknownWordError, UsageError
    from jetools.runtime.resources import Resources
    from jetools.runtime.settings import Checkpointing
    from jetools.ste.settings import SteSettings
    from jetools.vectors.settings import ExportSettings, ModelOptions
    from jetools.wemap.settings import WemapSettings
else:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"jetools.{module}"), name)
        raise AttributeError(f"module 'jetools' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
