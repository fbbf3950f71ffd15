"""One module for each model, and the registry that commands and shared tests read."""

from ..errors import InputError, unknown
from .afm import AFM
from .als import ALS
from .autorec import AutoRec
from .base import Model
from .contract import as_model
from .deep_cross import DeepCross
from .deep_crossing import DeepCrossing
from .deepfm import DeepFM
from .dien import DIEN
from .din import DIN
from .ease import EASE
from .fm import FM
from .fnn import FNN
from .lr import LR
from .mf import MF
from .neural_cf import NeuralCF
from .nfm import NFM
from .pnn import PNN
from .wide_deep import WideDeep

__all__ = ["LR", "MODELS", "Model", "model_class", "model_name"]

MODELS: dict[str, type[Model]] = {
    "lr": LR,
    "mf": MF,
    "fm": FM,
    "autorec": AutoRec,
    "neural_cf": NeuralCF,
    "deep_crossing": DeepCrossing,
    "pnn": PNN,
    "wide_deep": WideDeep,
    "deep_cross": DeepCross,
    "fnn": FNN,
    "deepfm": DeepFM,
    "nfm": NFM,
    "afm": AFM,
    "din": DIN,
    "dien": DIEN,
    "als": ALS,
    "ease": EASE,
}


def model_class(model: str | type) -> type[Model]:
    """The class behind a name in the registry, or a reader's own class."""
    if isinstance(model, type):
        return as_model(model)
    if not isinstance(model, str):
        raise InputError(f"Give a model's name or its class, not a {type(model).__name__} object.")
    if model.lower() == "drn":
        raise InputError(
            "drn learns by acting, not from a table. Run `simulate drn`, and give a saved "
            "Q-network to `simulate --start`."
        )
    if ".py:" in model:
        raise InputError("In Python, import the class and give it in place of a name.")
    if model.lower() not in MODELS:
        raise unknown("model", model, MODELS)
    return MODELS[model.lower()]


def model_name(model: type[Model]) -> str:
    """Its name in the registry, or for any other class the class's own."""
    return next((name for name, known in MODELS.items() if known is model), model.__name__)
