from functools import cache

import pytest

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.activations import tanh
from tests.gradcheck.mistakes import blind, blind_operations, sighted
from tests.gradcheck.mistakes.planting import mistakes_in

BLIND = mistakes_in(blind) + mistakes_in(blind_operations)
SIGHTED = mistakes_in(sighted)


@cache
def report_on(mistake):
    return mistake.report()


@pytest.mark.parametrize("mistake", BLIND + SIGHTED, ids=lambda mistake: mistake.wrong.__name__)
def test_the_wrong_function_is_the_one_named(mistake):
    assert report_on(mistake).failure.name == mistake.culprit


@pytest.mark.parametrize("mistakes", [BLIND, SIGHTED], ids=["blind", "sighted"])
def test_nine_kinds_in_ten_are_right(mistakes):
    missed = {m.wrong.__name__: report_on(m).kind for m in mistakes if report_on(m).kind != m.kind}
    print(f"{len(mistakes) - len(missed)} of {len(mistakes)} kinds are right. Missed: {missed}")
    assert len(mistakes) >= 30
    assert len(missed) <= len(mistakes) / 10, missed


def test_it_says_so_when_no_pattern_fits():
    report = check_operation(tanh, lambda dy, c: dy * (1 - c.y))
    assert report.kind == "unknown"
    assert "Likely" not in report.summary()


def test_a_failure_gives_the_tensor_the_entry_both_values_and_heat_maps():
    report = report_on(sighted.bias_averaged)
    culprit = report.failure.culprit
    for part in ("b[0]", f"{culprit.analytic[0]:.6g}", f"{culprit.numeric[0]:.6g}", "batch size"):
        assert part in report.summary()
    assert "<img" in report._repr_html_()


def test_every_failure_can_be_drawn():
    by_kind = {mistake.kind: mistake for mistake in SIGHTED}
    assert all("<table>" in report_on(mistake)._repr_html_() for mistake in by_kind.values())
