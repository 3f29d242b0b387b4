from .api.cooccur import count_cooccurrences
from .api.embed import embed
from .api.evaluate import evaluate
from .api.export import export
from .api.index import index
from .api.infer import infer
from .api.info import info
from .api.load import load
from .api.merge import merge
from .api.neighbors import neighbors
from .api.phrases import phrases
from .api.report import write_report
from .api.scan_topics import scan_topics
from .api.search import search
from .api.shuffle import shuffle
from .api.topics import topics
from .api.training import train_ste, train_wemap
from .api.trends import trends
from .api.vocab import vocab
from .cooccur.settings import CooccurSettings, MergeSettings, ShuffleSettings
from .corpus.settings import PhraseSettings, TextOptions, VocabSettings
from .evaluation.settings import (
    AnalogyTask,
    Bootstrap,
    ClassifyTask,
    CoherenceTask,
    HeldoutTask,
    NerTask,
    OutlierTask,
    RetrievalTask,
    ScwsTask,
    SensesTask,
    SimilarityTask,
    StsTask,
    WicTask,
)
from .models import Model
from .runtime.errors import JetoolsError, Stopped, UnknownWordError, UsageError
from .runtime.resources import Resources
from .runtime.settings import Checkpointing
from .ste.settings import SteSettings
from .text_search.index import Index
from .text_search.ranking import Match
from .text_search.settings import EmbedSettings
from .topic_trends.rows import AdjustedTrend, TopicTrend, WordChange, WordInGroup
from .train.scanning.settings import ScanRow, ScanSettings
from .vectors.settings import ExportSettings, ModelOptions
from .wemap.settings import WemapSettings

__version__: str

__all__ = [
    "AdjustedTrend",
    "AnalogyTask",
    "Bootstrap",
    "Checkpointing",
    "ClassifyTask",
    "CoherenceTask",
    "CooccurSettings",
    "EmbedSettings",
    "ExportSettings",
    "HeldoutTask",
    "Index",
    "JetoolsError",
    "Match",
    "MergeSettings",
    "Model",
    "ModelOptions",
    "NerTask",
    "OutlierTask",
    "PhraseSettings",
    "Resources",
    "RetrievalTask",
    "ScanRow",
    "ScanSettings",
    "ScwsTask",
    "SensesTask",
    "ShuffleSettings",
    "SimilarityTask",
    "SteSettings",
    "Stopped",
    "StsTask",
    "TextOptions",
    "TopicTrend",
    "UnknownWordError",
    "UsageError",
    "VocabSettings",
    "WemapSettings",
    "WicTask",
    "WordChange",
    "WordInGroup",
    "count_cooccurrences",
    "embed",
    "evaluate",
    "export",
    "index",
    "infer",
    "info",
    "load",
    "merge",
    "neighbors",
    "phrases",
    "scan_topics",
    "search",
    "shuffle",
    "topics",
    "train_ste",
    "train_wemap",
    "trends",
    "vocab",
    "write_report",
]
