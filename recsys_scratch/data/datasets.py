"""The tables that are known by name. `bundled/NOTICE.md` credits those in the package."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from ..errors import InputError, unknown
from ..nn.fields import Field
from .dataset import Dataset
from .io import grouplens
from .schema import Schema

BUNDLED = Path(__file__).parent / "bundled"
CLICK_RATING = 4
FILM_FIELDS = (
    *(Field(name, owner="user") for name in ("user", "age", "gender", "occupation")),
    *(Field(name, owner="item") for name in ("item", "year")),
    Field("zip", owner="user"),
    Field("genres", "multi", "item"),
)


def movielens() -> pd.DataFrame:
    """100,004 film ratings."""
    movies = pd.read_csv(BUNDLED / "movies.csv.gz", dtype={"year": "Int64"})
    frame = pd.read_csv(BUNDLED / "ratings.csv.gz").merge(movies, on="movieId", how="left")
    return frame.rename(columns={"userId": "user", "movieId": "item", "timestamp": "time"})


def film_ratings(frame: pd.DataFrame, task: str) -> Dataset:
    """A click is a rating of 4 or more; for ranking, any rating counts."""
    frame["click"] = (frame["rating"] >= CLICK_RATING).astype(int)
    fields = tuple(field for field in FILM_FIELDS if field.name in frame)
    log = Schema(fields, user="user", item="item", time="time", title="title")
    if task == "ranking":
        return Dataset(frame, log, "last", may_hold_copies=False)
    schema = replace(log, label="click") if task == "click" else replace(log, rating="rating")
    return Dataset(frame, schema, "random", may_hold_copies=False)


def adult() -> Dataset:
    """48,842 census rows, race and sex among the fields. The label is an income above $50,000."""
    columns = [
        "age", "workclass", "weight", "education", "education_years", "marital_status",
        "occupation", "relationship", "race", "sex", "capital_gain", "capital_loss",
        "hours_per_week", "native_country", "income",
    ]  # fmt: skip
    parts = [
        pd.read_csv(
            BUNDLED / name, names=columns, skipinitialspace=True, na_values="?", comment="|"
        )
        for name in ("adult.data.gz", "adult.test.gz")
    ]
    frame = pd.concat(parts, ignore_index=True)
    frame["high_income"] = frame.pop("income").str.startswith(">").astype(int)
    fields = tuple(
        Field(name, "numeric" if pd.api.types.is_numeric_dtype(frame[name]) else "categorical")
        for name in frame.columns.drop(["weight", "high_income"])  # weight is a sampling weight
    )
    return Dataset(frame, Schema(fields, label="high_income"), may_hold_copies=False)


def groceries(task: str) -> Dataset:
    """186,869 rows: 200 households' purchases, each beside a product drawn at random."""
    return Dataset.from_table(
        BUNDLED / "groceries" / "events.csv.gz",
        users=BUNDLED / "groceries" / "households.csv.gz",
        items=BUNDLED / "groceries" / "products.csv.gz",
        label="bought",
        user="household_id",
        item="product_id",
        time="time",
        categorical=["store_id", "manufacturer_id"],
        task=task,
    )


TASK_NAMES = ("click", "rating", "ranking")
DATASETS: dict[str, tuple[str, ...]] = {
    "movielens": TASK_NAMES,
    "adult": ("click",),
    "groceries": ("click", "ranking"),
    **dict.fromkeys(grouplens.RELEASES, TASK_NAMES),
}


def load_dataset(
    name: str = "movielens", task: str = "click", folder: str | PathLike[str] | None = None
) -> Dataset:
    """A table by name, set up for "click", "rating" or "ranking".

    "movielens", "adult" and "groceries" come with the package. "ml-100k" and "ml-1m" are
    downloaded once, unless `folder` holds them.
    """
    if (name := name.lower()) not in DATASETS:
        raise unknown("built-in data set", name, DATASETS)
    if task not in TASK_NAMES:
        raise unknown("task", task, TASK_NAMES)
    if task not in DATASETS[name]:
        raise InputError(f"{name} has no {task} task. It serves {' and '.join(DATASETS[name])}.")
    if name in grouplens.RELEASES:
        dataset = film_ratings(grouplens.read_release(name, folder), task)
    elif folder is not None:
        raise InputError(f"{name} comes with the package, so it is read from no folder.")
    elif name == "movielens":
        dataset = film_ratings(movielens(), task)
    else:
        dataset = adult() if name == "adult" else groceries(task)
    dataset.frame.attrs["source"] = name
    return dataset
