"""A small table with every kind of field, for any task."""

import numpy as np
import pandas as pd

from recsys_scratch import Dataset, Recommender, planted_clicks
from recsys_scratch.models import MODELS

ROLES = {"user": "user", "item": "item", "item_features": ["tags", "price"], "title": "title"}


def shop(n_rows=600, seed=0):
    fields = {"user": 30, "item": 40, "hour": 4, "basket": 0}
    frame = planted_clicks(n_rows, fields, main=1.0, skew=0.7, seed=seed).data.frame
    item = frame["item"]
    return frame.assign(
        stars=(1 + 4 * frame.pop("probability")).round(),
        tags=["|".join("abcde"[i % 5 :][: i % 4]) for i in item],
        time=np.arange(n_rows) // 7,  # with ties
        price=np.sqrt(item + 0.5),
        title=[f"Item {i}" for i in item],
        hour=pd.Series(["am", "noon", "pm", "night"])[frame["hour"]].to_numpy(),
    )


def dataset(task="click", frame=None, timed=False):
    frame = shop() if frame is None else frame
    target = {"click": {"label": "click"}, "rating": {"rating": "stars"}, "ranking": {}}[task]
    unused = [name for name in ("click", "stars") if name not in target.values()]
    if timed:
        return Dataset.from_table(frame, ignore=unused, time="time", **ROLES, **target)
    return Dataset.from_table(frame, ignore=[*unused, "time"], **ROLES, **target)


def is_timed(name):
    return MODELS.get(name, name).inputs == "history"


def usual_task(name):
    tasks = MODELS.get(name, name).tasks
    return "click" if "click" in tasks else next(iter(tasks))


def if_trained(name, **settings):
    """Settings of the training loop, which a closed-form model would refuse."""
    return {} if MODELS.get(name, name).sampling is None else settings


def fit(name, task=None, frame=None, **settings):
    task = task or usual_task(name)
    settings = if_trained(name, epochs=2, batch_size=64) | settings
    data = dataset(
        task, frame, timed=is_timed(name) or bool({"history", "counts"} & settings.keys())
    )
    return Recommender(name, **settings).fit(data, progress=False)
