"""The source's equation numbers, and the chapters that they point into."""

import re

import matplotlib.pyplot as plt
import pytest

from recsys_scratch import book
from recsys_scratch.gradcheck.tracing import all_operations
from recsys_scratch.gradcheck.wiring import CHECKABLE
from recsys_scratch.resources import CHAPTERS, PACKAGE

TEXTS = {path.stem: path.read_text("utf-8") for path in sorted(CHAPTERS.glob("text/*.md"))}
TAGS = {name: re.findall(r"\\tag\{(\d+\.\d+)\}", text) for name, text in TEXTS.items()}


def test_no_reference_to_an_equation_dangles():
    sources = [path.read_text("utf-8") for path in PACKAGE.rglob("*.py")]
    cited = {
        n for text in [*sources, *TEXTS.values()] for n in re.findall(r"\beq\. (\d+\.\d+)", text)
    }
    cited |= {
        n for text in TEXTS.values() for n in re.findall(r"(?<![\w)\]])\((\d+\.[1-9]\d?)\)", text)
    }
    assert len(cited) > 30
    assert cited - {tag for tags in TAGS.values() for tag in tags} == set()


@pytest.mark.parametrize("name", TEXTS)
def test_equations_are_numbered_in_order(name):
    assert TAGS[name] == [f"{int(name[:2])}.{n + 1}" for n in range(len(TAGS[name]))]


def test_the_sheet_has_a_rule_for_every_operation():
    sheet = (CHAPTERS.parent / "docs/rules.md").read_text("utf-8")
    assert set(re.findall(r"`(\w+)`", sheet)) == {op.__name__ for op in all_operations()}


def test_a_slider_has_every_frame_and_a_plain_picture(monkeypatch):
    def draw(height):
        figure, axes = plt.subplots(figsize=(1, 1))
        axes.axhline(len(height) / 10)
        return figure

    shown = []
    monkeypatch.setattr(book, "display", lambda bundle, **_: shown.append(bundle))
    book.slider(draw, "height", ["a", "<b>", '"wide"'], at="<b>", alt="A line")
    frames = re.search(r'data-frames="(.*?)"', shown[0]["text/html"])[1].split()
    assert len(set(frames)) == 3 and shown[0]["image/png"] == frames[1]
    assert "<b>" not in shown[0]["text/html"] and '"wide"' not in shown[0]["text/html"]


def test_every_model_with_gradients_has_a_chapter():
    assert {name for name, m in CHECKABLE.items() if getattr(m, "sampling", True)} <= {
        name[3:] for name in TEXTS
    }
