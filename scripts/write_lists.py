"""Write the docs' lists of models, chapters and rules: python -m scripts.write_lists [--check]

Each is the block that follows its `<!-- name -->` comment. They come from the registry and the
chapters' text, so shipping a model edits no page by hand.
"""

import inspect
import re
import sys
from pathlib import Path

import jupytext

from recsys_scratch.gradcheck.wiring import CHECKABLE
from recsys_scratch.models import MODELS
from recsys_scratch.training import settings

ROOT = Path(__file__).parent.parent
TEXTS = sorted(ROOT.glob("chapters/text/*.md"))
BLOCK = re.compile(r"\A(```(.*\n)+?```\n|(\|.*\n)*)")  # fenced code, or a table
READS = {
    "ids": "the user and the item",
    "fields": "every field",
    "history": "every field, and the [history](data.md#histories)",
}


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def chapters() -> str:
    """A model's papers are those that the first line of its module cites."""
    rows = []
    for text in TEXTS:
        number, name = text.stem.split("_", 1)
        title = re.search(r"^# \d+\. (.*)", text.read_text("utf-8"), re.MULTILINE)[1]
        module = papers = ""
        if name in CHECKABLE:
            module = f"[{name}](recsys_scratch/models/{name}.py)"
            opening = inspect.getmodule(CHECKABLE[name]).__doc__.partition("\n")[0]
            papers = "; ".join(re.findall(r"\(([^()]+ \d{4})\)", opening))
        rows.append([f"[{number} {title}](chapters/{text.stem}.ipynb)", module, papers])
    return table(["chapter", "module", "paper"], rows)


def example() -> str:
    return f"```py\n{(ROOT / 'docs/example/my_model.py').read_text('utf-8')}```\n"


def spelled(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def defaults(model: type) -> str:
    """The constructor's settings, on the model's first task and where another task differs."""
    first, *others = ((task, settings.resolve(model, task, {})) for task in model.tasks)
    listed = []
    for name, keyword in settings.accepted_by(model).items():
        usual = first[1].get(name, keyword.default)
        differing = [
            f"{task} {spelled(c[name])}" for task, c in others if c.get(name, usual) != usual
        ]
        listed.append(f"`{name}={spelled(usual)}`" + f" ({', '.join(differing)})" * bool(differing))
    return ", ".join(listed)


def models() -> str:
    rows = [[f"`{n}`", ", ".join(m.tasks), READS[m.inputs], defaults(m)] for n, m in MODELS.items()]
    return table(["model", "tasks", "reads", "its settings, with their defaults"], rows)


def rules() -> str:
    """A chapter's front matter states the rules that it derives."""
    rows = [
        [re.sub(r"\w+", r"`\g<0>`", operations), rule["forward"], rule["backward"], text.stem[:2]]
        for text in TEXTS
        for operations, rule in jupytext.read(text).metadata.get("rules", {}).items()
    ]
    return table(["operation", "forward", "backward", "ch."], rows)


if __name__ == "__main__":
    stale = []
    pages = {"README.md": chapters, "docs/models.md": models, "docs/rules.md": rules}
    for page, make in (pages | {"docs/own-model.md": example}).items():
        old = (ROOT / page).read_text("utf-8")
        before, marker, after = old.partition(f"<!-- {make.__name__} -->\n\n")
        new = before + marker + make() + BLOCK.sub("", after)
        if "--check" not in sys.argv:
            (ROOT / page).write_text(new, "utf-8")
        elif new != old:
            stale.append(f"{page} is out of date: run python -m scripts.write_lists")
    sys.exit("\n".join(stale) or None)
