"""The sandwich covariance H⁻¹BH⁻¹ of pseudo-likelihood, without forming H.

Parameters are an N×N matrix θ with βJ off the diagonal. Spins are measured from their commoner
value, z = s − mode, which is sparse where the data are, and spin i's local field is
θ_ii + Σ_j θ_ij z_j. H is then one N×N block a spin. The result is a stream of changes in θ whose
squares sum to the variance, one for each of a set of scores whose outer products sum to B.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from explorer.analysis.dependence import Groups, block_groups, random_groups
from explorer.data import Samples
from explorer.model import Array

MAX_SANDWICH = 256  # H takes N³ numbers

_EXACT_WORK = 2e10  # rows × parameters², up to which B is summed row by row
_GROUPS = 400
_BATCH_CELLS = 2**19


class Sandwich:
    """The noise in the couplings βJ and fields βh that pseudo-likelihood found for `data`."""

    def __init__(self, data: Samples, J: Array, h: Array, l2: float, joint: bool) -> None:
        self.data, self.J, self.h, self.joint = data, J, h, joint
        self.mode = np.where(data.moments().m > 0, 1, -1).astype(np.int8)
        self.sites = np.arange(data.n)
        self.mean_score = self._score(np.arange(len(data.spins)), data.counts / data.size)
        # The fields are eliminated: each is in one block only, and moves with its couplings.
        self.blocks = blocks = self._hessian()
        self.slopes = blocks[self.sites, self.sites]
        self.stiffness = self.slopes.diagonal().copy()
        self.slopes /= self.stiffness[:, None]
        for i, block in enumerate(blocks):
            block -= self.stiffness[i] * np.outer(self.slopes[i], self.slopes[i])
            block.flat[:: data.n + 1] += l2
            block[i], block[:, i] = 0, 0
            block[i, i] = 1
        # A joint coupling is also held by its other spin.
        other = blocks.diagonal(axis1=1, axis2=2).T * joint
        self.inverses = np.empty_like(blocks)
        for i, block in enumerate(blocks):
            self.inverses[i] = np.linalg.inv(block + np.diag(other[i]))

    def changes(self, dependent: bool, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """Batches of (δβJ, δβh), with the batch on the last axis."""
        counts, n = self.data.counts, self.data.n
        if dependent:
            scores = self._group_scores(block_groups(counts))
        elif n**2 < len(counts) <= _EXACT_WORK / n**4:
            scores = self._root_of_b()
        else:
            most = max(_GROUPS, int(_EXACT_WORK / n**4))
            scores = self._group_scores(random_groups(counts, most, rng))
        while batch := list(islice(scores, max(_BATCH_CELLS // n**2, 16))):
            yield self._solve(np.stack(batch, axis=-1))

    def _terms(self, rows: np.ndarray) -> tuple[Array, Array, Array]:
        """Of each spin in `rows`: z, the residual s − ⟨s⟩ and the variance, given the others."""
        spins = self.data.spins[rows].astype(float)
        expected = np.tanh(spins @ self.J + self.h)
        return spins - self.mode, spins - expected, 1 - expected**2

    def _chunks(self, rows: np.ndarray) -> list[slice]:
        step = max(_BATCH_CELLS // self.data.n, 8192)
        return [slice(start, start + step) for start in range(0, len(rows), step)]

    def _hessian(self) -> Array:
        """H[i, j, k] = Σ v_i z_j z_k, with 1 in place of z_i."""
        n, rows = self.data.n, np.arange(len(self.data.spins))
        second, first, zeroth = np.zeros((n, n, n)), np.zeros((n, n)), np.zeros(n)
        for chunk in self._chunks(rows):
            z, _, variance = self._terms(rows[chunk])
            variance *= self.data.counts[chunk, None]
            first += variance.T @ z
            zeroth += variance.sum(axis=0)
            for j, rare in enumerate(z.T != 0):
                second[:, j, j:] -= 2 * self.mode[j] * (variance[rare].T @ z[rare, j:])
        np.fill_diagonal(first, zeroth)
        for i, block in enumerate(second):
            block += np.triu(block, 1).T
            block[i] = block[:, i] = first[i]
        return second

    def _score(self, rows: np.ndarray, weights: np.ndarray) -> Array:
        total = np.zeros_like(self.J)
        for chunk in self._chunks(rows):
            z, residual, _ = self._terms(rows[chunk])
            residual *= weights[chunk, None]
            part = residual.T @ z
            np.fill_diagonal(part, residual.sum(axis=0))
            total += part
        return total

    def _group_scores(self, groups: Groups) -> Iterator[Array]:
        order = np.argsort(groups.label, kind="stable")
        for rows in np.split(order, np.bincount(groups.label).cumsum()[:-1]):
            weights = groups.weight[rows]
            yield self._score(rows, weights) - weights.sum() * self.mean_score

    def _root_of_b(self) -> Iterator[Array]:
        n, rows = self.data.n, np.arange(len(self.data.spins))
        B = np.zeros((n * n, n * n))
        for chunk in np.array_split(rows, len(rows) * n * n // _BATCH_CELLS + 1):
            z, residual, _ = self._terms(chunk)
            scores = residual[:, :, None] * z[:, None, :]
            scores[:, self.sites, self.sites] = residual
            scores -= self.mean_score
            flat = scores.reshape(len(chunk), -1) * np.sqrt(self.data.counts[chunk, None])
            B += flat.T @ flat
        values, vectors = np.linalg.eigh(B)
        yield from (vectors * np.sqrt(np.maximum(values, 0))).T.reshape(-1, n, n)

    def _solve(self, scores: Array) -> tuple[Array, Array]:
        own = scores[self.sites, self.sites]
        scores -= self.slopes[:, :, None] * own[:, None]
        J = self._solve_joint(scores) if self.joint else self.inverses @ scores
        h = own / self.stiffness[:, None] - ((self.slopes + self.mode)[:, None] @ J)[:, 0]
        return _symmetric(J), h

    def _solve_joint(self, scores: Array) -> Array:
        """Conjugate gradients on symmetric J, preconditioned by solving each row alone."""
        from scipy.sparse.linalg import LinearOperator, cg  # slow, and only plm needs it

        def operator(blocks: Array) -> LinearOperator:
            def apply(vector: Array) -> Array:
                return _symmetric(blocks @ vector.reshape(scores.shape)).ravel()

            return LinearOperator((scores.size, scores.size), apply, dtype=float)

        hessian, guess = operator(self.blocks), operator(self.inverses)
        J, unfinished = cg(hessian, _symmetric(scores).ravel(), M=guess, rtol=1e-4, maxiter=500)
        if unfinished:
            raise np.linalg.LinAlgError("the Hessian is all but singular")
        return J.reshape(scores.shape)


def _symmetric(batch: Array) -> Array:
    return (batch + batch.transpose(1, 0, 2)) / 2
