"""Each model rebuilt from its equations, with autograd as an independent source of gradients."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck.examples import example_q_network
from recsys_scratch.gradcheck.wiring import CRITERIA
from recsys_scratch.models import MODELS
from recsys_scratch.models.base import Objective
from recsys_scratch.models.drn import DRN
from recsys_scratch.nn.embedding import regularise
from recsys_scratch.nn.parameter import Mode
from tests.models.examples import CASES, WITH_GRADIENTS, cases
from tests.models.references import REFERENCES
from tests.models.references._torch import LOSSES

torch = pytest.importorskip("torch")
L2, L2_TABLE = 0.2, 0.03


def tensors_of(layer):
    return {n: torch.tensor(p.value, requires_grad=True) for n, p in layer.parameters().items()}


@pytest.mark.parametrize(
    ("name", "task", "changed"),
    [
        (name, task, changed)
        for name, changed in CASES
        if name in WITH_GRADIENTS
        for task in MODELS[name].tasks
    ],
)
def test_logits_loss_and_gradients_match(name, task, changed):
    reference = REFERENCES[name]
    for case in cases(name, changed, seed=3):
        model, batch = case.model, case.batch
        regularise(model, l2=L2, l2_table=L2_TABLE)
        model.clear_grads()
        z, cache = model.forward(batch, Mode(np.random.default_rng(0)))
        objective = Objective(model, CRITERIA[task]())
        loss, loss_cache = objective.forward(batch, Mode(np.random.default_rng(0)))
        objective.backward(1.0, loss_cache)

        w, ids, case = tensors_of(model), torch.tensor(batch.ids), case._replace(cache=cache)
        x = torch.tensor(np.ones(ids.shape) if batch.x is None else batch.x)
        X = torch.zeros(len(batch), case.layout.n_rows, dtype=torch.float64).scatter_add(1, ids, x)
        their_z = reference.by_torch(w, X, case)
        their_loss = LOSSES[task](their_z, torch.tensor(batch.labels))
        their_loss = reference.loss_by_torch(their_loss, w, X, case)
        for table in (tensor for n, tensor in w.items() if n.endswith("table")):
            their_loss = their_loss + L2 / 2 * (table[ids] ** 2).sum() / len(batch)
            their_loss = their_loss + L2_TABLE / 2 * (table**2).sum()
        their_loss.backward()

        assert_allclose(z, their_z.detach(), rtol=0, atol=1e-9)
        assert_allclose(loss, their_loss.item(), rtol=0, atol=1e-9)
        for n, parameter in model.parameters().items():
            assert_allclose(parameter.dense_grad(), w[n].grad, rtol=0, atol=1e-9, err_msg=n)


def test_the_q_network_matches():
    network, requests = example_q_network(DRN, np.random.default_rng(3))
    loss, cache = network.loss(requests, Mode(None), CRITERIA["rating"]())
    network.loss_backward(1.0, cache)
    w = tensors_of(network)

    def head(h, path):
        for dense in (f"{path}.mlp.layers.{n}.linear." for n in (0, 1)):
            h = (h @ w[dense + "W"] + w[dense + "b"]).relu()
        return h @ w[path + ".output.W"]

    state, news, shown, targets = map(torch.tensor, requests)
    pairs = torch.cat([state[:, None].expand(-1, news.shape[1], -1), news], 2)
    a = head(pairs, "advantage")[..., 0]
    q = head(state, "value") + w["value.output.b"] + a - a.mean(1, True)
    theirs = LOSSES["rating"](q.gather(1, shown), targets)
    theirs.backward()
    assert_allclose(loss, theirs.item())
    for name, parameter in network.parameters().items():
        assert_allclose(parameter.grad, w[name].grad, atol=1e-9, err_msg=name)
