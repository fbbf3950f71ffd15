"""Each forward pass against plain loops over one row, given as its (id, x, field) slots."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.models.examples import CASES, cases
from tests.models.references import REFERENCES


def slots_of(batch):
    x = np.ones(batch.ids.shape) if batch.x is None else batch.x
    owners = range(x.shape[1]) if batch.field_of_slot is None else batch.field_of_slot
    return [list(zip(*row, owners, strict=True)) for row in zip(batch.ids, x, strict=True)]


def events_of(history, row):
    items = slots_of(history.items)
    return [items[event] for event in history.events[history.packed.rows == row]]


@pytest.mark.parametrize(("name", "changed"), CASES)
def test_forward_equals_a_plain_loop(name, changed):
    for case in cases(name, changed):
        w, history, expected = case.model.state_dict(), case.batch.history, []
        for row, slots in enumerate(slots_of(case.batch)):
            events = [events_of(history, row)] if history else []
            expected.append(REFERENCES[name].by_loops(w, slots, case, *events))
        assert_allclose(case.model.forward(case.batch)[0], expected, rtol=1e-10)
