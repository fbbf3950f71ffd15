"""Write docs/speed.md's tables and plot from the results: python -m benchmarks.speed.report"""

import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks.record import RESULTS
from recsys_scratch.plots import BLUE, GREY, ORANGE, STYLE

DOCS = RESULTS.parent.parent / "docs"
LIBRARIES, LEAN = ["deepctr", "rechub"], ["lean_fused", "lean_sparse"]
TITLES = {"deepctr": "DeepCTR", "rechub": "rechub"}


def figures(cases: list[dict], key: str) -> pd.DataFrame:
    """One figure of each case and side. `lean` is whichever Adam trains faster."""
    rows = {}
    for case in cases:
        sides = {name: side for name, side in case.items() if isinstance(side, dict)}
        lean = (sides[name] for name in LEAN if name in sides)
        sides["lean"] = max(lean, key=lambda side: side["train"], default={})
        label = f"{case['model']}, {case['workload']}, {case['batch']}"
        rows[label] = {
            name: side.get(key, side.get("rmse") if key == "auc" else None)
            for name, side in sides.items()
        }
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float).loc[list(rows)]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def spelled(value: float, spelling: str) -> str:
    return "" if np.isnan(value) else format(value, spelling)


def thousands(value: float) -> str:
    return spelled(value / 1000, ".1f" if value < 2e4 else ",.0f")


def span(ratios: pd.Series) -> str:
    """The geometric mean and the range."""
    ratios = ratios.dropna()
    middle = np.exp(np.log(ratios).mean())
    return f"{middle:.2f}" + f" ({ratios.min():.2f} to {ratios.max():.2f})" * (len(ratios) > 1)


def summary(train: pd.DataFrame, predict: pd.DataFrame, memory: pd.DataFrame, growth: dict) -> str:
    library, lean = train["ours"] / train[LIBRARIES].max(axis=1), train["ours"] / train["lean"]
    mlp = train["products"].notna()
    small, large = growth.values()
    aims = [
        ("Training, over the faster library", "3 on average", library, None),
        ("The same, without LR and FM", "3 on average", library.filter(regex="^(?!lr|fm)"), None),
        ("The same, in each case", "2", library, 2),
        ("The same, MLP models on the million ids", "8", library[mlp].filter(like="million"), 8),
        ("The same, DIEN", "5", library.filter(like="dien"), 5),
        ("Training, over lean PyTorch", "1", lean, 1),
        ("The same, DeepFM", "2", lean.filter(like="deepfm"), 2),
        ("MLP models, over the products alone", "0.5", train["ours"] / train["products"], 0.5),
        (
            "Prediction, over the faster library",
            "3",
            predict["ours"] / predict[LIBRARIES].max(axis=1),
            3,
        ),
        (
            "The leaner library's peak memory, over ours",
            "2",
            memory[LIBRARIES].min(axis=1) / memory["ours"],
            2,
        ),
    ]
    rows = []
    for name, aim, ratios, least in aims:
        met = f"{(ratios >= least).sum()} of {ratios.count()}" if least else ""
        average = "yes" if np.exp(np.log(ratios.dropna()).mean()) >= 3 else "no"
        rows.append([name, aim, span(ratios), met or average])
    name = "DeepFM's step at 10 million table rows, over 100,000"
    rows.append([name, "under 1.5", f"{small / large:.2f}", "yes" if small / large < 1.5 else "no"])
    return markdown(["ratio", "aim", "geometric mean (range)", "met"], rows)


def plot(train: pd.DataFrame) -> plt.Figure:
    figure, axes = plt.subplots(figsize=(7.5, 8))
    places, fastest = np.arange(len(train)), train[LIBRARIES].max(axis=1)
    axes.plot(train["ours"] / fastest, places, "o", color=BLUE, label="over the faster library")
    axes.plot(train["ours"] / train["lean"], places, "s", color=ORANGE, label="over lean PyTorch")
    axes.axvline(1, color=GREY)
    axes.set_xscale("log")
    axes.set_xticks([0.5, 1, 2, 3, 5, 10, 20], ["0.5", "1", "2", "3", "5", "10", "20"])
    axes.minorticks_off()
    axes.set_yticks(places, train.index, fontsize=8)
    axes.set(
        ylim=(len(train), -1),
        xlabel="our training speed, as a multiple",
        ylabel="model, workload, batch",
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


if __name__ == "__main__":
    result, commands = (
        json.loads((RESULTS / f"{n}.json").read_text())["result"] for n in ("speed", "commands")
    )
    train, predict, memory, auc = (
        figures(result["cases"], k) for k in ("train", "predict", "megabytes", "auc")
    )
    sides = ["ours", *LIBRARIES, "lean"]
    names = [TITLES.get(side, side) for side in sides]

    def joined(table: pd.DataFrame, case: str, spell) -> str:
        return " / ".join(spell(value) or "–" for value in table.loc[case, sides])

    tables = {
        "summary": summary(train, predict, memory, result["growth"]),
        "training": markdown(
            ["case", *names, "products", "test AUC"],
            [
                [
                    c,
                    *map(thousands, train.loc[c, [*sides, "products"]]),
                    joined(auc, c, lambda v: spelled(v, ".3f")),
                ]
                for c in train.index
            ],
        ),
        "prediction": markdown(
            ["case", *names, "peak MB"],
            [
                [
                    c,
                    *map(thousands, predict.loc[c, sides]),
                    joined(memory, c, lambda v: spelled(v, ".0f")),
                ]
                for c in train.index
            ],
        ),
        "commands": markdown(
            ["command", "seconds"],
            [[f"`{c}`", f"{s:.2g}" if s < 10 else f"{s:.0f}"] for c, s in commands.items()],
        ),
    }
    page = (DOCS / "speed.md").read_text("utf-8")
    for name, table in tables.items():
        page = re.sub(rf"(<!-- {name} -->\n\n)(\|.*\n)*", rf"\g<1>{table}\n", page)
    (DOCS / "speed.md").write_text(page, "utf-8")
    with plt.rc_context(STYLE):
        plot(train).savefig(DOCS / "pictures/speed.png", metadata={"Software": None})
