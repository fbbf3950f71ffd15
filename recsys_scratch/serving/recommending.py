"""Top-k lists: for known users, for new ones, and of similar items."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..data import cells
from ..data.catalogue import Catalogue
from ..data.features import Features
from ..data.interactions import Interactions
from ..errors import InputError, warn
from ..nn.types import Array, Ids
from ..tasks.scoring import blocks, catalogue_logits
from ..training.fitted import Fitted
from .inspection import embeddings

N_CANDIDATE_USERS = 400  # known users who are considered to stand for a new one
N_NEIGHBOURS = 20  # and those of them who are kept
N_REFERENCE_ITEMS = 64  # popular items, beside which a user's preference for others is measured


def for_user(fitted: Fitted, user: Any, k: int, repeats: bool | None) -> pd.DataFrame:
    """The user's k best unseen items, scored in the context of their last training row."""
    catalogue = _catalogue_of(fitted, k)
    if pd.api.types.is_list_like(user):
        raise InputError("recommend takes one user. recommend_all makes every user's list.")
    seen = _excluded(fitted, catalogue, repeats)
    number = catalogue.names.user_index.find([cells.as_text(user)])
    if not 0 <= number[0] < len(catalogue.user_rows):
        warn(f"User {user!r} has no training rows, so these are the most popular items.")
        return _popular(catalogue, seen.items_of(number[0]), k)
    return _lists(fitted, catalogue, number, k, seen).drop(columns="user")


def for_everyone(fitted: Fitted, k: int, repeats: bool | None) -> pd.DataFrame:
    catalogue = _catalogue_of(fitted, k)
    users = np.arange(len(catalogue.user_rows))
    return _lists(fitted, catalogue, users, k, _excluded(fitted, catalogue, repeats))


def for_items(fitted: Fitted, liked: Iterable[Any], k: int, repeats: bool | None) -> pd.DataFrame:
    """A list for a new user, by the model's own rule for one if it has such a rule."""
    catalogue = _catalogue_of(fitted, k)
    texts = _item_texts(catalogue, liked)
    numbers = catalogue.names.item_index.find(texts)
    items = np.unique(numbers[numbers >= 0])
    if not len(items):
        warn("None of these items has training rows, so these are the most popular items.")
        return _popular(catalogue, items, k)
    if new_items := [text for text, number in zip(texts, numbers, strict=True) if number < 0]:
        warn(f"These items have no training rows, and are left out: {', '.join(new_items[:10])}.")
    described = catalogue.item_rows.only(catalogue.item_fields).batch()
    z = fitted.model.fold_in(described.ids[items, 0], described)
    if z is None:
        z = _logits_of_neighbours(fitted, catalogue, numbers[numbers >= 0])
    top = _best_but(z, items[:0] if _repeats(fitted, repeats) else items, k)
    return catalogue.names.table(top, score=fitted.task.link(z[top].astype(np.float64)))


def _logits_of_neighbours(fitted: Fitted, catalogue: Catalogue, liked: Ids) -> Array:
    """The mean logits of the known users who are most like one who likes these items."""
    (users, their_items), items = catalogue.trained.pairs(), np.unique(liked)
    n_users = len(catalogue.user_rows)
    shared = np.bincount(users[np.isin(their_items, items)], minlength=n_users)[:n_users]
    cosine = shared / np.sqrt(np.bincount(users, minlength=n_users)[:n_users].clip(1))
    near = np.argsort(-cosine, kind="stable")[
        : min(N_CANDIDATE_USERS, max(1, np.count_nonzero(shared)))
    ]
    # An interaction isn't a liking: prefer the users for whom the model scores these items highly.
    compared = np.append(items, _best_but(catalogue.popularity, items[:0], N_REFERENCE_ITEMS))
    z = _all_logits(fitted, catalogue, catalogue.rows_now(near, fitted.encoder), compared)
    preference = z[:, : len(items)].mean(axis=1) - z[:, len(items) :].mean(axis=1)
    signals = [preference] if fitted.encoder.schema.target else [preference, cosine[near]]
    similarity = sum(s / (s.std() or 1) for s in signals)
    rows = catalogue.user_rows.take(near[np.argsort(-similarity, kind="stable")[:N_NEIGHBOURS]])
    if fitted.encoder.timed:  # the items are the new user's history, in the order given
        catalogue = catalogue.with_newcomer(liked, fitted.encoder)
        newcomer, now = np.full(len(rows), len(catalogue.names.users)), np.full(len(rows), np.inf)
        rows = catalogue.with_histories(rows, newcomer, now, fitted.encoder)
    return _all_logits(fitted, catalogue, rows, np.arange(catalogue.n_items)).mean(axis=0)


def similar_items(fitted: Fitted, item: Any, k: int) -> pd.DataFrame:
    catalogue = _catalogue_of(fitted, k)
    number = catalogue.names.item_index.find([cells.as_text(item)])
    if number[0] < 0:
        raise InputError(f"Item {item!r} has no training rows, so it has no embedding.")
    vectors = embeddings(fitted, None).to_numpy(np.float64)
    vectors = vectors - vectors.mean(axis=0)  # what all items share says nothing about one
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
    cosine = vectors @ vectors[number[0]]
    top = _best_but(cosine, number, k)
    return catalogue.names.table(top, score=cosine[top])


def _catalogue_of(fitted: Fitted, k: int) -> Catalogue:
    if fitted.catalogue is None:
        raise InputError("To recommend, train with both a user and an item column named.")
    if k < 1:
        raise InputError(f"k is the length of the list, so it can't be {k}.")
    return fitted.catalogue


def _repeats(fitted: Fitted, asked: bool | None) -> bool:
    return fitted.task.repeats if asked is None else asked


def _excluded(fitted: Fitted, catalogue: Catalogue, repeats: bool | None) -> Interactions:
    return Interactions.empty(catalogue.n_items) if _repeats(fitted, repeats) else catalogue.seen


def _item_texts(catalogue: Catalogue, liked: Any) -> list[str]:
    """Each text is one id if the catalogue has it, and otherwise ids between commas."""
    texts = map(cells.as_text, liked if pd.api.types.is_list_like(liked) else [liked])
    known = set(catalogue.names.items)
    parts = (part for text in texts for part in ([text] if text in known else text.split(",")))
    return list(filter(None, map(cells.as_text, parts)))


def _all_logits(fitted: Fitted, catalogue: Catalogue, rows: Features, items: Ids) -> Array:
    score = catalogue_logits(fitted.model, catalogue, items)
    return np.vstack([score(rows.take(block)) for block in blocks(len(rows), len(items))])


def _lists(
    fitted: Fitted, catalogue: Catalogue, users: Ids, k: int, seen: Interactions
) -> pd.DataFrame:
    """Ordered by logit, since clipped ratings can tie where the logits don't."""
    score, found = catalogue_logits(fitted.model, catalogue), []
    now = catalogue.rows_now(users, fitted.encoder)
    for block in blocks(len(users), catalogue.n_items):
        z = score(now.take(block))
        z[seen.of_users(users[block])] = -np.inf
        rows, items = _best(z, k)
        found.append((users[block][rows], items, z[rows, items]))
    whose, items, z = map(np.concatenate, zip(*found, strict=True))
    table = catalogue.names.table(items, score=fitted.task.link(z.astype(np.float64)))
    table.insert(0, "user", catalogue.names.of_users(whose))
    return table


def _popular(catalogue: Catalogue, seen: Ids, k: int) -> pd.DataFrame:
    top = _best_but(catalogue.popularity, seen, k)
    return catalogue.names.table(top, score=catalogue.popularity[top])


def _best(z: Array, k: int) -> tuple[Ids, Ids]:
    """The places of each row's k highest finite scores, best first. Ties go by place."""
    cut = max(0, z.shape[1] - k)
    floor = np.partition(z, cut, axis=1)[:, cut, None].clip(np.finfo(z.dtype).min)
    rows, items = np.divmod(np.flatnonzero(z >= floor), z.shape[1])
    order = np.lexsort((-z[rows, items], rows))
    kept = order[np.arange(len(rows)) - rows.searchsorted(rows) < k]
    return rows[kept], items[kept]


def _best_but(scores: Array, excluded: Ids, k: int) -> Ids:
    z = scores.astype(np.float64)
    z[excluded] = -np.inf
    return _best(z[None], k)[1]
