"""Every model in a few lines of PyTorch. All the fields share one table."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as fn

from benchmarks.speed.cases import HIDDEN, K


def table(n_rows: int, size: int, sparse: bool) -> nn.Embedding:
    return nn.Embedding.from_pretrained(0.01 * torch.randn(n_rows, size), False, sparse=sparse)


def mlp(*widths: int, activation=lambda _: nn.ReLU(inplace=True)) -> nn.Sequential:
    return nn.Sequential(
        *(m for a, b in pairwise(widths) for m in (nn.Linear(a, b), activation(b)))
    )


def scorer(n_in: int, **options) -> nn.Sequential:
    return mlp(n_in, *HIDDEN, **options).append(nn.Linear(HIDDEN[-1], 1))


def bi_interaction(e: Tensor) -> Tensor:
    return 0.5 * (e.sum(1).square() - e.square().sum(1))


class LR(nn.Module):
    """Models take (table rows, fields, whether the tables' gradients are sparse)."""

    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__()
        self.w, self.b = table(n, 1, sparse), nn.Parameter(torch.zeros(1))

    def forward(self, ids: Tensor) -> Tensor:
        return self.w(ids).sum((1, 2)) + self.b


class FM(LR):
    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__(n, F, sparse)
        self.v = table(n, K, sparse)
        self.add_layers(F)

    def add_layers(self, F: int) -> None:
        pass

    def top(self, e: Tensor) -> Tensor:
        return bi_interaction(e).sum(1)

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids) + self.top(self.v(ids))


class MF(FM):
    def top(self, e: Tensor) -> Tensor:
        return torch.linalg.vecdot(*e.unbind(1))


class WideDeep(FM):
    def add_layers(self, F: int) -> None:
        self.deep = scorer(F * K)

    def top(self, e: Tensor) -> Tensor:
        return self.deep(e.flatten(1))[:, 0]


class DeepFM(WideDeep):
    def top(self, e: Tensor) -> Tensor:
        return super().top(e) + bi_interaction(e).sum(1)


class NFM(FM):
    def add_layers(self, F: int) -> None:
        self.deep = scorer(K)

    def top(self, e: Tensor) -> Tensor:
        return self.deep(bi_interaction(e))[:, 0]


class AFM(FM):
    def add_layers(self, F: int) -> None:
        self.pairs, self.p = torch.triu_indices(F, F, 1), nn.Linear(K, 1, bias=False)
        self.attention = mlp(K, 8).append(nn.Linear(8, 1, bias=False))

    def top(self, e: Tensor) -> Tensor:
        q = e.index_select(1, self.pairs[0]) * e.index_select(1, self.pairs[1])
        return self.p((self.attention(q)[:, :, 0].softmax(1)[:, None] @ q)[:, 0])[:, 0]


class FNN(FM):
    def add_layers(self, F: int) -> None:
        self.deep = scorer(F * (K + 1), activation=lambda _: nn.Tanh())

    def forward(self, ids: Tensor) -> Tensor:
        return self.deep(torch.cat([self.w(ids), self.v(ids)], 2).flatten(1))[:, 0]


class Embedded(nn.Module):
    """A model with no first-order weights."""

    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__()
        self.v = table(n, K, sparse)


class DeepCrossing(Embedded):
    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__(n, F, sparse)
        self.b, self.out = nn.Parameter(torch.full((F * K,), 0.1)), nn.Linear(F * K, 1)
        self.units = nn.ModuleList(mlp(F * K, H).append(nn.Linear(H, F * K)) for H in HIDDEN)

    def forward(self, ids: Tensor) -> Tensor:
        x = (self.v(ids).flatten(1) + self.b).relu_()
        for unit in self.units:
            x = (x + unit(x)).relu_()
        return self.out(x)[:, 0]


class PNN(Embedded):
    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__(n, F, sparse)
        first, second = torch.triu_indices(F, F, 1)
        self.pairs, self.deep = first * F + second, scorer(F * K + len(first))

    def forward(self, ids: Tensor) -> Tensor:
        e = self.v(ids)
        p = (e @ e.mT).flatten(1).index_select(1, self.pairs)
        return self.deep(torch.cat([e.flatten(1), p], 1))[:, 0]


class DeepCross(Embedded):
    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__(n, F, sparse)
        self.w = nn.Parameter(torch.randn(2, F * K) / (F * K) ** 0.5)
        self.b = nn.Parameter(torch.zeros(2, F * K))
        self.deep, self.out = mlp(F * K, *HIDDEN), nn.Linear(F * K + HIDDEN[-1], 1)

    def forward(self, ids: Tensor) -> Tensor:
        x = x0 = self.v(ids).flatten(1)
        for w, b in zip(self.w, self.b, strict=True):
            x = torch.addcmul(x + b, x0, (x @ w)[:, None])
        return self.out(torch.cat([x, self.deep(x0)], 1))[:, 0]


class NeuralCF(Embedded):
    def __init__(self, n: int, F: int, sparse: bool) -> None:
        super().__init__(n, F, sparse)
        self.gmf, self.tower = table(n, K, sparse), mlp(2 * K, *HIDDEN)
        self.out = nn.Linear(K + HIDDEN[-1], 1)

    def forward(self, ids: Tensor) -> Tensor:
        p, q = self.gmf(ids).unbind(1)
        return self.out(torch.cat([p * q, self.tower(self.v(ids).flatten(1))], 1))[:, 0]


class Dice(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width, 1e-8, affine=False)
        self.alpha = nn.Parameter(torch.zeros(width))

    def forward(self, s: Tensor) -> Tensor:
        return s * torch.addcmul(self.alpha, 1 - self.alpha, self.norm(s).sigmoid())


class DIN(Embedded):
    """Also takes the candidate's ids, the padded histories' ids and their lengths."""

    def __init__(self, n: int, F: int, sparse: bool, D: int) -> None:
        super().__init__(n, F, sparse)
        self.deep = scorer(F * K + D, activation=Dice)
        self.add_layers(D)

    def add_layers(self, D: int) -> None:
        self.unit = mlp(4 * D, 36, activation=Dice).append(nn.Linear(36, 1))

    def interest(self, e: Tensor, q: Tensor, filled: Tensor) -> Tensor:
        q = q[:, None].expand_as(e)
        a = self.unit(torch.cat([e, q, e - q, e * q], 2).flatten(0, 1)).view_as(filled)
        return ((a * filled)[:, None] @ e)[:, 0]

    def forward(
        self, ids: Tensor, item: Tensor, past: Tensor, lengths: Tensor, *negatives
    ) -> Tensor:
        filled = torch.arange(past.shape[1]) < lengths[:, None]
        v = self.interest(self.v(past).flatten(2), self.v(item).flatten(1), filled, *negatives)
        return self.deep(torch.cat([self.v(ids).flatten(1), v], 1))[:, 0]


class DIEN(DIN):
    def add_layers(self, D: int) -> None:
        self.gru, self.W = nn.GRU(D, D, batch_first=True), nn.Linear(D, D, bias=False)
        self.from_input, self.from_state = nn.Linear(D, 3 * D), nn.Linear(D, 3 * D, bias=False)

    def interest(self, e: Tensor, q: Tensor, filled: Tensor, negatives: Tensor) -> Tensor:
        states, _ = self.gru(e)
        if self.training:
            now, e_neg = states[:, :-1], self.v(negatives[:, 1:]).flatten(2)
            lost = fn.softplus(-(now * e[:, 1:]).sum(2)) + fn.softplus((now * e_neg).sum(2))
            self.auxiliary = 0.01 * (lost * filled[:, 1:]).sum() / len(e)
        score = (states @ self.W(q)[:, :, None])[:, :, 0]
        a, h = score.masked_fill(~filled, -1e9).softmax(1) * filled, torch.zeros_like(q)
        for x, a_t in zip(self.from_input(states).unbind(1), a[:, :, None].unbind(1), strict=True):
            (xu, xr, xc), (hu, hr, hc) = x.chunk(3, 1), self.from_state(h).chunk(3, 1)
            c = torch.addcmul(xc, (xr + hr).sigmoid(), hc).tanh()
            h = torch.lerp(h, c, a_t * (xu + hu).sigmoid())
        return h


class AutoRec(nn.Sequential):
    def __init__(self, n_users: int, hidden: int) -> None:
        super().__init__(nn.Linear(n_users, hidden), nn.Sigmoid(), nn.Linear(hidden, n_users))


class DRN(nn.Module):
    def __init__(self, state_width: int, news_width: int) -> None:
        super().__init__()
        self.cut = state_width
        self.value, self.advantage = scorer(state_width), scorer(state_width + news_width)

    def forward(self, x: Tensor) -> Tensor:
        a = self.advantage(x.flatten(0, 1)).view(len(x), -1)
        return self.value(x[:, 0, : self.cut]) + a - a.mean(1, keepdim=True)


MODELS = {
    "lr": LR, "mf": MF, "fm": FM, "neural_cf": NeuralCF, "deep_crossing": DeepCrossing, "pnn": PNN,
    "wide_deep": WideDeep, "deep_cross": DeepCross, "fnn": FNN, "deepfm": DeepFM, "nfm": NFM,
    "afm": AFM, "din": DIN, "dien": DIEN,
}  # fmt: skip
