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
        return Dataset(frame, log, "last")
    schema = replace(log, label="click") if task == "click" else replace(log, rating="rating")
    return Dataset(frame, schema, "random")


def adult(task: str) -> Dataset:
    """48,842 census rows, race and sex among the fields. The label is an income above $50,000."""
    if task != "click":
        raise InputError(f"adult has a yes/no label and no items, so it has no {task} task.")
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
    return Dataset(frame, Schema(fields, label="high_income"))


DATASETS = ("movielens", "adult", *grouplens.RELEASES)
TASK_NAMES = ("click", "rating", "ranking")


def load_dataset(
    name: str = "movielens", task: str = "click", folder: str | PathLike[str] | None = None
) -> Dataset:
    """A table by name, set up for "click", "rating" or "ranking".

    "movielens" and "adult" come with the package. "ml-100k" and "ml-1m" are downloaded once, unless
    `folder` holds them.
    """
    if (name := name.lower()) not in DATASETS:
        raise unknown("built-in data set", name, DATASETS)
    if task not in TASK_NAMES:
        raise unknown("task", task, TASK_NAMES)
    if name in grouplens.RELEASES:
        dataset = film_ratings(grouplens.read_release(name, folder), task)
    elif folder is not None:
        raise InputError(f"{name} comes with the package, so it is read from no folder.")
    else:
        dataset = adult(task) if name == "adult" else film_ratings(movielens(), task)
    dataset.frame.attrs["source"] = name
    return dataset
