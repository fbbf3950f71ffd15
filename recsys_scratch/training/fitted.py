"""Everything that training produces, and that a model file holds."""

from dataclasses import dataclass, field
from typing import Any

from ..data.catalogue import Catalogue
from ..data.conventions import Conventions
from ..data.encoder import Encoder
from ..models import Model
from ..tasks import Task
from .history import History


@dataclass(frozen=True)
class Fitted:
    name: str
    settings: dict[str, Any]  # all of them, defaults included
    encoder: Encoder
    catalogue: Catalogue | None  # None without both a user and an item column
    task: Task
    model: Model
    history: History
    conventions: Conventions = field(default_factory=Conventions)
