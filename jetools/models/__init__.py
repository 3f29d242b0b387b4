"""Any model, ours or another tool's, behind `Model`, and its topics behind `TopicModel`."""

from jetools.models.loading import (
    Use,
    as_model_with_topics,
    load_model,
    model_from_container,
    read_model,
)
from jetools.models.model import Model
from jetools.models.tokens import as_tokens
from jetools.ste.core.spans import Spans
from jetools.ste.inference.streaming import DocumentGroup
from jetools.topic_analysis.topic_model import HIDDEN, TopicModel

__all__ = [
    "HIDDEN",
    "DocumentGroup",
    "Model",
    "Spans",
    "TopicModel",
    "Use",
    "as_model_with_topics",
    "as_tokens",
    "load_model",
    "model_from_container",
    "read_model",
]
