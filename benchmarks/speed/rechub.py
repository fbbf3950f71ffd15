"""torch-rechub's models, through its own data loader and trainer."""

import contextlib
import io

import numpy as np
import torch
from torch.utils.data import DataLoader
from torch_rechub.basic.features import SequenceFeature, SparseFeature
from torch_rechub.models import ranking
from torch_rechub.trainers import CTRTrainer
from torch_rechub.utils.data import TorchDataset

from benchmarks.speed.cases import HIDDEN, Case, K
from benchmarks.speed.rows import Rows, Workload


def model_of(case: Case, work: Workload) -> torch.nn.Module:
    fields = [SparseFeature(f"f{f}", n, K) for f, n in enumerate(work.sizes)]
    mlp, targets = {"dims": list(HIDDEN)}, [fields[f] for f in work.item_fields]
    others = [field for field in fields if field not in targets]

    def past(prefix: str) -> list[SequenceFeature]:
        return [
            SequenceFeature(prefix + f.name, f.vocab_size, K, "concat", f.name, padding_idx=0)
            for f in targets
        ]

    return {
        "wide_deep": lambda: ranking.WideDeep(fields, fields, mlp),
        "deep_cross": lambda: ranking.DCN(fields, case.settings["cross_layers"], mlp),
        "deepfm": lambda: ranking.DeepFM(fields, fields, mlp),
        "din": lambda: ranking.DIN(others, past("past"), targets, mlp, {"dims": [36]}),
        "dien": lambda: ranking.DIEN(others, past("past"), past("negative"), targets, mlp),
    }[case.model]()


class Rechub:
    def __init__(self, case: Case, work: Workload) -> None:
        torch.set_flush_denormal(True)  # or its decaying weights slow it down
        torch.manual_seed(0)

        def dataset(rows: Rows) -> TorchDataset:
            x = {f"f{f}": ids for f, ids in enumerate(rows.x.T)}
            kinds = {"din": ["past"], "dien": ["past", "negative"]}.get(case.model, [])
            for negatives, prefix in enumerate(kinds):
                past = work.padded(rows, negatives)
                x |= {f"{prefix}f{f}": past[:, :, i] for i, f in enumerate(work.item_fields)}
            return TorchDataset(x, rows.y)

        self.train = DataLoader(dataset(work.train), case.batch_size, shuffle=True)
        self.test = DataLoader(dataset(work.test), 4096 if work.items is None else case.batch_size)
        self.trainer = CTRTrainer(model_of(case, work), loss_mode=case.model != "dien")

    def run_epoch(self) -> None:
        with contextlib.redirect_stderr(io.StringIO()):
            self.trainer.train_one_epoch(self.train)

    def predict(self) -> np.ndarray:
        with contextlib.redirect_stderr(io.StringIO()):
            return np.array(self.trainer.predict(self.trainer.model, self.test))


build = Rechub
