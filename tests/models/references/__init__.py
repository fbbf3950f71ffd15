"""What the shared suites know about each model: one file for each name in the registry.

A file defines some of `Reference`'s fields, and imports nothing from the package. It builds on the
pieces in `_loops` and `_torch`.
"""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from importlib import import_module


@dataclass(frozen=True)
class Reference:
    """In each function, `w` holds the model's arrays by name, and `case` is an `examples.Case`."""

    # (w, slots, case) -> one row's logit, when predicting. A slot is (id, x, field). A model that
    # reads histories is also given a list of its events, oldest first, each as its item's slots.
    by_loops: Callable
    # (w, X, case) -> the batch's logits, when training. X is the dense design matrix.
    by_torch: Callable | None = None  # a closed form has no gradients, and needs none
    # (the task's loss, w, X, case) -> the model's loss, with any terms of its own.
    loss_by_torch: Callable = lambda loss, w, X, case: loss
    # Changes to `check_settings[0]` that take the model down its other paths.
    VARIANTS: Sequence[Mapping] = ()
    # For each setting of its own, a value that differs from the default and the checker's.
    OTHER_VALUES: Mapping = field(default_factory=dict)
    # Settings that leave it free to overfit.
    UNPENALISED: Mapping = field(default_factory=lambda: {"l2": 0})
    # For `benchmarks.mutants`: sizes unlike the checker's, which between them run every line of its
    # backward passes. Without any, it takes the defaults and the VARIANTS.
    MUTANT_SETTINGS: Sequence[Mapping] = ()


def _load(name):
    defined = vars(import_module(f"{__name__}.{name}"))
    return Reference(**{f.name: defined[f.name] for f in fields(Reference) if f.name in defined})


REFERENCES = {
    module.name: _load(module.name)
    for module in pkgutil.iter_modules(__path__)
    if not module.name.startswith("_")
}
