"""DRN's Q-network in a model file."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..models.drn import DRN
from ..serving import archive
from .news_site import NEWS_WIDTH, STATE_WIDTH


def save_network(network: DRN, path: Path) -> None:
    hidden = [layer.linear.W.value.shape[1] for layer in network.value.mlp.layers]
    header = {"model": "drn", "widths": [STATE_WIDTH, NEWS_WIDTH], "settings": {"hidden": hidden}}
    archive.write(path, header, network.state_dict(), {})


def load_network(path: Path) -> DRN:
    with archive.opened(path) as (header, weights, _):
        if header["model"] != "drn":
            raise InputError(f"{path} holds {header['model']}, not drn's Q-network.")
        network = DRN(header["widths"], np.random.default_rng(0), header["settings"]["hidden"])
        network.load_state_dict(weights)
        return network
