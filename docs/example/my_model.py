"""A field-weighted FM (Pan et al. 2018): each pair of fields has a learned importance."""

import numpy as np

from recsys_scratch.models import LR, Model
from recsys_scratch.nn import FieldEmbedding, Parameter


class FwFM(Model):
    """z = b + Σ w_i x_i + Σ_{i<j} R_ij <e_i, e_j>"""

    def __init__(self, layout, rng, embedding_dim=16):
        self.linear = LR(layout, rng)
        self.factors = FieldEmbedding(layout, embedding_dim, rng)
        self.R = Parameter(np.ones((layout.n_fields, layout.n_fields)))

    def forward(self, batch, mode):
        z_linear, linear_cache = self.linear.forward(batch)  # (B,)
        e, factors_cache = self.factors.forward(batch)  # (B, F, K)
        R = np.triu(self.R.value, 1)  # the pairs i < j
        p = e @ e.mT  # (B, F, F): every <e_i, e_j>
        return z_linear + (R * p).sum(axis=(1, 2)), (linear_cache, factors_cache, e, R, p)

    def backward(self, dz, cache):
        linear_cache, factors_cache, e, R, p = cache
        self.linear.backward(dz, linear_cache)
        self.R.add_grad(np.triu(np.tensordot(dz, p, axes=1), 1))
        de = dz[:, None, None] * ((R + R.T) @ e)  # e_i is first in some pairs, second in others
        self.factors.backward(de, factors_cache)
