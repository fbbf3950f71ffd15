"""Type names for arrays, and for settings with their allowed ranges."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Ge, Gt, Lt, MinLen
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]  # float32 in training, float64 in a gradient check
Ids: TypeAlias = NDArray[Any]  # integers
Mask: TypeAlias = NDArray[np.bool_]
Rng: TypeAlias = np.random.Generator
Example: TypeAlias = dict[str, Any]  # an operation's arguments, by name

Count: TypeAlias = Annotated[int, Ge(1)]
Widths: TypeAlias = Annotated[tuple[Count, ...], MinLen(1)]
Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Fraction: TypeAlias = Annotated[float, Ge(0), Lt(1)]
