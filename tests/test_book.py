"""The source's equation numbers, and the chapters that they point into."""

import re

import pytest

from recsys_scratch.models import MODELS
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


def test_every_model_has_a_chapter():
    assert set(MODELS) <= {name[3:] for name in TEXTS}
