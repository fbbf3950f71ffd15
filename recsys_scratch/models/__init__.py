"""One module for each model, and the registry that commands and shared tests read."""

from ..errors import unknown
from .base import Model
from .deepfm import DeepFM
from .fm import FM
from .lr import LR
from .mf import MF

__all__ = ["MODELS", "Model", "model_class"]

MODELS: dict[str, type[Model]] = {
    "lr": LR,
    "mf": MF,
    "fm": FM,
    "deepfm": DeepFM,
}


def model_class(name: str) -> type[Model]:
    if name.lower() not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name.lower()]
