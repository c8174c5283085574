"""Plain sums over every state, as a reference for the fast ones."""

from itertools import product

import numpy as np
from scipy.special import softmax


def states(n):
    return np.array(list(product([-1, 1], repeat=n)), dtype=np.int8)


def probabilities(model):
    s = states(model.n)
    return softmax(model.beta * (0.5 * np.vecdot(s @ model.J, s) + s @ model.h))


def features(spins):
    """s_i, then s_i s_j for i < j."""
    i, j = np.triu_indices(spins.shape[1], 1)
    return np.hstack([spins, spins[:, i] * spins[:, j]]).astype(float)
