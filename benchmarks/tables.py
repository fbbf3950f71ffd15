"""Research data that can't ship with the package, read from a folder. See docs/results.md."""

from pathlib import Path

import pandas as pd

from recsys_scratch import Dataset

FRAPPE_FIELDS = [
    "user", "item", "daytime", "weekday", "isweekend", "homework", "cost", "weather", "country",
    "city",
]  # fmt: skip


def ml100k_frame(folder: Path) -> pd.DataFrame:
    folder = folder / "ml-100k"
    ratings = pd.read_csv(folder / "u.data", sep="\t", names=["user", "item", "rating", "time"])
    users = pd.read_csv(
        folder / "u.user", sep="|", names=["user", "age", "gender", "occupation", "zip"]
    )
    items = pd.read_csv(
        folder / "u.item", sep="|", encoding="latin-1", usecols=[0, 2], names=["item", "date"]
    )
    items["year"] = items.pop("date").str[-4:]
    return ratings.drop(columns="time").merge(users, how="left").merge(items, how="left")


def ml100k(folder: Path, task: str) -> Dataset:
    """Seven fields. A click is a rating of 4 or more; for ranking, any rating counts."""
    frame = ml100k_frame(folder)
    rating = frame.pop("rating")
    target = {"click": {"label": "y"}, "rating": {"rating": "y"}, "ranking": {"ignore": "y"}}[task]
    return Dataset.from_table(
        frame.assign(y=rating >= 4 if task == "click" else rating),
        user="user",
        item="item",
        user_features=["age", "gender", "occupation", "zip"],
        item_features="year",
        **target,
    )


def frappe(folder: Path) -> list[pd.DataFrame]:
    """The training, validation and test files. Each `feature:1` token is read as a category."""
    files = [next(folder.glob(f"frappe/frappe.{p}*libfm*")) for p in ("train", "valid", "test")]
    frames = [pd.read_csv(file, sep=" ", names=["label", *FRAPPE_FIELDS]) for file in files]
    for file, frame in zip(files, frames, strict=True):
        frame.attrs["source"] = file.name
    return frames


def bank(folder: Path) -> Dataset:
    frame = pd.read_csv(folder / "own-data/bank-additional.csv", sep=";")
    numeric = frame.select_dtypes("number").columns.drop("duration")
    # A call's duration is known only once its outcome is.
    return Dataset.from_table(frame, label="y", numeric=list(numeric), ignore="duration")


def criteo(folder: Path) -> Dataset:
    counts, hashes = [f"I{n}" for n in range(1, 14)], [f"C{n}" for n in range(1, 27)]
    file = folder / "own-data/criteo-10k.tsv.gz"
    frame = pd.read_csv(file, sep="\t", names=["label", *counts, *hashes])
    return Dataset.from_table(frame, label="label", numeric=counts, categorical=hashes)
