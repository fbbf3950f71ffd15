"""DeepCTR-Torch's models, through its own `fit` and `predict`."""

import contextlib
import io
import sys
import types

import numpy as np

from benchmarks.speed.cases import HIDDEN, Case, K
from benchmarks.speed.rows import Rows, Side, Workload

# LR and FM are its DeepFM with parts switched off. It has no Deep Crossing, and no FNN with an FM.
# Its DIEN defaults to a plain GRU with no auxiliary loss: these options make it the paper's.
CLASSES = {
    "lr": ("DeepFM", {"dnn_hidden_units": (), "use_fm": False}),
    "fm": ("DeepFM", {"dnn_hidden_units": ()}),
    "pnn": ("PNN", {}),
    "wide_deep": ("WDL", {}),
    "deep_cross": ("DCN", {}),
    "deepfm": ("DeepFM", {}),
    "nfm": ("NFM", {}),
    "afm": ("AFM", {}),
    "din": ("DIN", {}),
    "dien": ("DIEN", {"gru_type": "AUGRU", "use_negsampling": True}),
}


class DeepCTR:
    """With Adam and log loss, and its own defaults for whatever `options` leave out."""

    def __init__(
        self, name: str, work: Workload, size: int, batch_size: int = 256, seed: int = 0, **options
    ) -> None:
        # Importing deepctr_torch would start a version check over the network.
        sys.modules["deepctr_torch.utils"] = types.SimpleNamespace(check_version=lambda _: None)
        import torch
        from deepctr_torch import models
        from deepctr_torch.inputs import SparseFeat, VarLenSparseFeat

        torch.set_flush_denormal(True)  # or its decaying weights slow it down
        torch.manual_seed(seed)
        self.work, self.batch_size = work, batch_size
        self.prefixes = ["hist_", "neg_hist_"][: 1 + (name == "dien")]
        self.train, self.test = self.inputs(work.train), self.inputs(work.test)
        self.at_once = batch_size if work.items is not None or name == "afm" else 4096

        columns = [SparseFeat(f"f{f}", n, size) for f, n in enumerate(work.sizes)]
        parts = {"pnn": [columns], "lr": [columns, []]}.get(name, [columns, columns])
        if work.items is not None:
            past = (
                SparseFeat(f"{prefix}f{f}", work.sizes[f], size, embedding_name=f"f{f}")
                for prefix in self.prefixes
                for f in work.item_fields
            )
            longest = work.train.past.shape[1]
            columns += [VarLenSparseFeat(p, longest, length_name="length") for p in past]
            parts = [columns, [f"f{f}" for f in work.item_fields]]
        class_name, needed = CLASSES[name]
        self.model = getattr(models, class_name)(*parts, seed=seed, **needed, **options)
        self.model.compile("adam", "binary_crossentropy")

    def inputs(self, rows: Rows) -> dict[str, np.ndarray]:
        x = {f"f{f}": ids for f, ids in enumerate(rows.x.T)}
        if rows.past is not None:
            for negatives, prefix in enumerate(self.prefixes):
                past = self.work.padded(rows, negatives)
                x |= {f"{prefix}f{f}": past[:, :, i] for i, f in enumerate(self.work.item_fields)}
            x["length"] = rows.lengths
        return x

    def run_epoch(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.model.fit(self.train, self.work.train.y, self.batch_size, epochs=1, verbose=0)

    def predict(self, x: dict | None = None) -> np.ndarray:
        return self.model.predict(x or self.test, self.at_once)[:, 0]


def build(case: Case, work: Workload) -> Side:
    """Dice fails in its top network, so that keeps the cheaper ReLU."""
    options = {"dnn_hidden_units": HIDDEN} if "hidden" in case.settings else {}
    if case.model == "din":
        options["att_hidden_size"] = case.settings["attention_hidden"]
    return DeepCTR(case.model, work, K, case.batch_size, **options)
