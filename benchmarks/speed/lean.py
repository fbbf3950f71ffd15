"""A lean PyTorch loop: batches are cut from tensors, and Adam is either fused or sparse."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as fn

from benchmarks.speed import lean_models
from benchmarks.speed.cases import LEARNING_RATE, Case, K
from benchmarks.speed.rows import Rows, Side, Workload

AT_ONCE = 4096  # rows or events to predict


class Loop:
    """`train` and `test` are the model's inputs, and `y` the training targets."""

    model: nn.Module
    train: list[Tensor]
    test: list[Tensor]
    y: Tensor
    criterion = staticmethod(fn.mse_loss)

    def start(self, batch_size: int, at_once: int) -> None:
        self.batch_size, self.at_once = batch_size, at_once
        sparse = [m.weight for m in self.model.modules() if getattr(m, "sparse", False)]
        dense = [p for p in self.model.parameters() if not any(p is s for s in sparse)]
        self.optimizers = [torch.optim.Adam(dense, LEARNING_RATE, fused=True)]
        self.optimizers += [torch.optim.SparseAdam(sparse, LEARNING_RATE)] if sparse else []

    def run_epoch(self) -> None:
        self.model.train()
        for part in torch.randperm(len(self.y)).split(self.batch_size):
            *inputs, y = (tensor.index_select(0, part) for tensor in (*self.train, self.y))
            loss = self.criterion(self.model(*inputs), y)
            (loss + self.model.auxiliary if hasattr(self.model, "auxiliary") else loss).backward()
            for optimizer in self.optimizers:
                optimizer.step()
                optimizer.zero_grad()

    @torch.inference_mode()
    def predict(self) -> np.ndarray:
        self.model.eval()
        parts = zip(*(tensor.split(self.at_once) for tensor in self.test), strict=True)
        return torch.cat([self.model(*part) for part in parts]).numpy()


class Clicks(Loop):
    criterion = staticmethod(fn.binary_cross_entropy_with_logits)

    def __init__(self, case: Case, work: Workload, sparse: bool) -> None:
        offsets, of_item = np.cumsum([0, *work.sizes[:-1]]), list(work.item_fields)

        def inputs(rows: Rows) -> list[Tensor]:
            arrays = [rows.x + offsets]
            if rows.past is not None:
                real, negatives = (work.padded(rows, drawn) + offsets[of_item] for drawn in (0, 1))
                arrays += [arrays[0][:, of_item], real, rows.lengths]
                arrays += [negatives] * (case.model == "dien")
            return list(map(torch.tensor, arrays))

        self.train, self.test, self.y = inputs(work.train), inputs(work.test), Tensor(work.train.y)
        D = [] if work.items is None else [len(of_item) * K]
        self.model = lean_models.MODELS[case.model](sum(work.sizes), len(work.sizes), sparse, *D)
        self.start(case.batch_size, case.batch_size if D or case.model == "afm" else AT_ONCE)


class Ratings(Loop):
    """AutoRec on the dense items × users matrix, which is small here."""

    def __init__(self, case: Case, work: Workload) -> None:
        self.mean, self.asked = float(work.train.y.mean()), tuple(work.test.x.T[::-1])
        self.y = torch.zeros(work.sizes[::-1])
        self.y[tuple(work.train.x.T[::-1])] = Tensor(work.train.y)
        self.train = self.test = [self.y]
        self.model = lean_models.AutoRec(work.sizes[0], case.settings["hidden"])
        self.start(case.batch_size, AT_ONCE)

    def criterion(self, z: Tensor, y: Tensor) -> Tensor:
        observed = y > 0
        return ((z + self.mean - y) * observed).square().sum() / observed.sum()

    def predict(self) -> np.ndarray:
        return super().predict()[self.asked] + self.mean


class Requests(Loop):
    def __init__(self, case: Case, work: Workload) -> None:
        self.train, self.test = [Tensor(work.train.x)], [Tensor(work.test.x)]
        self.y, self.model = Tensor(work.train.y), lean_models.DRN(*work.sizes)
        self.start(case.batch_size, case.batch_size)


OTHERS = {"autorec": Ratings, "drn": Requests}


def build(case: Case, work: Workload, sparse: bool = False) -> Side:
    torch.set_flush_denormal(True)  # or decaying weights slow it down
    torch.manual_seed(0)
    return OTHERS.get(case.model, partial(Clicks, sparse=sparse))(case, work)


build_sparse = partial(build, sparse=True)
