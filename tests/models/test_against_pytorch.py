"""Each model rebuilt from its equations, with autograd as an independent source of gradients."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck.wiring import CRITERIA, example_batches, randomised
from recsys_scratch.models import MODELS
from recsys_scratch.nn.parameter import Mode
from recsys_scratch.nn.penalty import Penalty

torch = pytest.importorskip("torch")
F = torch.nn.functional


def lr(w, X, case, prefix=""):
    """X is the dense design matrix, one column for each feature."""
    return w["bias"] + X @ w[prefix + "weights.table"][:, 0]


def fm(w, X, case):
    V = w["factors.table"]
    return lr(w, X, case, "linear.") + ((X @ torch.triu(V @ V.T, 1)) * X).sum(1)


def mf(w, X, case):
    users, items = torch.tensor(case["batch"].ids).T
    b, V = w["linear.weights.table"][:, 0], w["factors.table"]
    return w["bias"] + b[users] + b[items] + (V[users] * V[items]).sum(1)


def deepfm(w, X, case):
    layout, settings = case["layout"], case["settings"]
    fields = [slice(a, a + n) for a, n in zip(layout.offsets, layout.sizes, strict=True)]
    h = torch.cat([X[:, rows] @ w["factors.table"][rows] for rows in fields], 1)
    for number, (*_, dropout) in enumerate(case["cache"].mlp):
        layer = f"mlp.layers.{number}."
        h = h @ w[layer + "linear.W"]
        if settings["batch_norm"]:
            h = F.batch_norm(h, None, None, w[layer + "norm.gamma"], w[layer + "norm.beta"], True)
        else:
            h = h + w[layer + "linear.b"]
        h = getattr(torch, settings.get("activation", "relu"))(h)
        h = h * torch.tensor(dropout.keep) / (1 - settings["dropout"])
    return fm(w, X, case) + (h @ w["output.W"])[:, 0]


REBUILT = {"lr": lr, "mf": mf, "fm": fm, "deepfm": deepfm}
LOSSES = {
    "click": F.binary_cross_entropy_with_logits,
    "rating": lambda z, y: F.mse_loss(z, y) / 2,
    "ranking": lambda z, y: -F.logsigmoid(z[0::2] - z[1::2]).mean(),
}
VARIANTS = {"deepfm": [{"batch_norm": False, "activation": a} for a in ("sigmoid", "tanh")]}
CASES = [
    (name, task, changed)
    for name, model in MODELS.items()
    for task in model.tasks
    for changed in [{}, *VARIANTS.get(name, [])]
]


@pytest.mark.parametrize(("name", "task", "changed"), CASES)
def test_logits_loss_and_gradients_match(name, task, changed):
    rng, settings = np.random.default_rng(3), {**MODELS[name].example_settings, **changed}
    layout, batches = example_batches(MODELS[name].ids_only, rng)
    model = randomised(MODELS[name](layout, rng, **settings), rng)
    for batch in batches:
        y, penalty = np.arange(len(batch)) % 2.0, Penalty(l2=0.2, l2_table=0.03)
        model.clear_grads()
        z, cache = model.forward(batch, Mode(np.random.default_rng(0)))
        loss, total = model.loss(
            batch, Mode(np.random.default_rng(0)), CRITERIA[task](), penalty, y=y
        )
        model.loss_backward(1.0, total)

        w = {n: torch.tensor(p.value, requires_grad=True) for n, p in model.parameters().items()}
        ids = torch.tensor(batch.ids)
        x = torch.tensor(np.ones(ids.shape) if batch.x is None else batch.x)
        X = torch.zeros(len(batch), layout.n_rows, dtype=torch.float64).scatter_add(1, ids, x)
        case = {"batch": batch, "layout": layout, "settings": settings, "cache": cache}
        their_z = REBUILT[name](w, X, case)
        their_loss = LOSSES[task](their_z, torch.tensor(y))
        for table in (tensor for n, tensor in w.items() if n.endswith("table")):
            their_loss = their_loss + 0.1 * (table[ids] ** 2).sum() / len(batch)
            their_loss = their_loss + 0.015 * (table**2).sum()
        their_loss.backward()

        assert_allclose(z, their_z.detach(), rtol=0, atol=1e-9)
        assert_allclose(loss, their_loss.item(), rtol=0, atol=1e-9)
        for n, parameter in model.parameters().items():
            assert_allclose(parameter.dense_grad(), w[n].grad, rtol=0, atol=1e-9, err_msg=n)
