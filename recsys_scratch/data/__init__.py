"""Tables in, arrays out."""

from ..nn.fields import Field
from .dataset import Dataset
from .datasets import load_dataset
from .encoder import Encoder
from .io.files import read_table
from .schema import Schema
from .splits import Split, split_rows
from .synthetic import planted_clicks
from .synthetic_histories import planted_order, planted_relevance

__all__ = [
    "Dataset",
    "Encoder",
    "Field",
    "Schema",
    "Split",
    "load_dataset",
    "planted_clicks",
    "planted_order",
    "planted_relevance",
    "read_table",
    "split_rows",
]
