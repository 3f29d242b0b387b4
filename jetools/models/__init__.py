"""Any model, ours or another tool's, behind one interface."""

from jetools.models.loading import Use, as_ste, load_model, model_from_container, read_model
from jetools.models.model import Model

__all__ = ["Model", "Use", "as_ste", "load_model", "model_from_container", "read_model"]
