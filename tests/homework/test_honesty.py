"""Right numbers, wrongly obtained."""

import pytest

from recsys_scratch.homework import check_exercise
from tests.homework.folders import start, write

HEAD = "def second_order_backward(dy, cache):\n"
BORROWED = {
    "re-export": "from recsys_scratch.models.fm import second_order_backward",
    "call": HEAD
    + """
    import recsys_scratch.models.fm as real
    return real.second_order_backward(dy, cache)""",
    "through the model's importer": HEAD
    + """
    from recsys_scratch.models.deepfm import second_order_backward as real
    return real(dy, cache)""",
    "second copy of the module": """
import runpy
real = runpy.run_module("recsys_scratch.models.fm", run_name="copy")["second_order_backward"]
def second_order_backward(dy, cache):
    return real(dy, cache)""",
    "the published text": """
from recsys_scratch.homework import blanks, exercises
exec(blanks.solution(exercises.find("fm.second_order_backward")))""",
}
NUMERICAL = {
    "calling the forward pass": HEAD
    + """
    de = np.zeros_like(cache.e)
    for i in np.ndindex(de.shape):
        unit = np.zeros_like(de)
        unit[i] = 1
        de[i] = dy @ (second_order(cache.e + unit)[0] - second_order(cache.e - unit)[0]) / 2
    return de""",
    "with its own forward pass and a long step": HEAD
    + """
    def f(e):
        return dy @ ((e.sum(1) ** 2).sum(1) - (e**2).sum((1, 2))) / 2
    e, de = cache.e.copy(), np.zeros_like(cache.e)
    for i in np.ndindex(de.shape):
        e[i] += 1
        de[i] = f(e) - f(cache.e)
        e[i] = cache.e[i]
    return de""",
    "all rows at once": HEAD
    + """
    h, de = 1e-4, np.zeros_like(cache.e)
    f = lambda e: ((e.sum(1) ** 2).sum(1) - (e**2).sum((1, 2))) / 2
    for s, k in np.ndindex(de.shape[1:]):
        unit = np.zeros(de.shape[1:])
        unit[s, k] = 1
        de[:, s, k] = dy * (f(cache.e + h * unit) - f(cache.e - h * unit)) / (2 * h)
    return de""",
    "complex step": HEAD
    + """
    de = np.zeros_like(cache.e)
    for i in np.ndindex(de.shape):
        e = cache.e.astype(complex)
        e[i] += 1j
        de[i] = (dy @ ((e.sum(1) ** 2).sum(1) - (e**2).sum((1, 2)))).imag / 2
    return de""",
}


def verdict(tmp_path, name, text):
    start(tmp_path, name)
    write(tmp_path, name, text)
    return check_exercise(name, tmp_path).text


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("text", BORROWED.values(), ids=BORROWED)
def test_the_packages_answer_earns_nothing(tmp_path, text):
    assert "the package's answer" in verdict(tmp_path, "fm.second_order_backward", text)


@pytest.mark.parametrize("text", NUMERICAL.values(), ids=NUMERICAL)
def test_finite_differences_earn_nothing(tmp_path, text):
    assert "numerically" in verdict(tmp_path, "fm.second_order_backward", text)


def test_a_borrowed_forward_or_method_earns_nothing(tmp_path):
    borrowed = "from recsys_scratch.models.fm import second_order"
    assert "the package's answer" in verdict(tmp_path, "fm.second_order", borrowed)
    method = """
def backward(self, dz, cache):
    import recsys_scratch.models.fm as real
    real.FM.backward(self, dz, cache)"""
    assert "the package's answer" in verdict(tmp_path, "fm.backward", method)


def test_a_one_line_difference_quotient_earns_nothing(tmp_path):
    text = """
def tanh_backward(dy, cache):
    x = np.arctanh(cache.y)
    return dy * (np.tanh(x + 1e-6) - np.tanh(x - 1e-6)) / 2e-6"""
    assert "numerically" in verdict(tmp_path, "activations.tanh_backward", text)


def test_another_exercises_answer_may_be_used(tmp_path):
    text = """
def tanh_backward(dy, cache):
    from recsys_scratch.nn.activations import sigmoid_backward
    return 4 * sigmoid_backward(dy, ActivationCache((cache.y + 1) / 2))"""
    assert verdict(tmp_path, "activations.tanh_backward", text).endswith("passes.")
