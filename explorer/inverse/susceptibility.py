"""Susceptibility propagation with diagonal matching, as message passing.

Yasuda and Tanaka, Phys. Rev. E 87, 012134 (2013); equations as in Kiwata, Phys. Rev. E 89, 062135
(2014). Spin k sends spin i a field M[k, i], and that field's response η[k, i, j] to h_j. C is
never inverted to get the answer, so its agreement with `bethe+dm` is a result.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from explorer.data import Data, Moments
from explorer.inverse.fit import Declined, Estimate, Fit
from explorer.inverse.inference import as_fit, infer
from explorer.inverse.methods import TABLE
from explorer.inverse.tables import inverse_correlations

_KEY = "susp+dm"
_TOLERANCE = 1e-11
_PACES = (0.5, 0.25)  # how far each round moves tanh J towards what Eq. 50 asks for
_PATIENCE = 100  # rounds in which the change must halve


def solve(data: Moments) -> Estimate:
    inverse_correlations(data)  # declines a singular C, for which there is no fixed point
    (last,) = deque(_estimates(data), maxlen=1)
    if last.status != "ok":
        raise Declined(last.status, last.message)
    return last


def rounds(data: Data) -> Iterator[Fit]:
    """Each round's estimate. All are `not-converged` but the last, which has `infer`'s status.

    Data on which no round can be run give one fit that says why.
    """
    moments = data.moments()
    if moments.n > TABLE[_KEY].max_n or infer(moments, "nmf").status != "ok":
        yield infer(data, _KEY)
        return
    for estimate in _estimates(moments):
        yield as_fit(estimate, _KEY, moments, {})


def _estimates(data: Moments) -> Iterator[Estimate]:
    """Rounds until nothing changes by 1e-11. If they fail, they start again with shorter steps."""
    number = 0
    for pace in _PACES:
        messages, record, waited = _Messages(data, pace), np.inf, 0
        while waited < _PATIENCE:
            change, number = messages.exchange(), number + 1
            if change < _TOLERANCE:
                yield Estimate(*messages.parameters)
                return
            if not np.isfinite(change):
                break
            record, waited = (change, 0) if change < record / 2 else (record, waited + 1)
            progress = f"Round {number}, damped by {pace}: the messages changed by {change:.1e}."
            yield Estimate(*messages.parameters, "not-converged", progress)
    outcome = "had not settled" if np.isfinite(change) else "diverged"
    message = f"The messages {outcome} after {number:,} rounds. Try bethe+dm, their fixed point."
    yield Estimate(*messages.parameters, "not-converged", message)


class _Messages:
    """All messages, starting from zero, and the (J, h, Λ) that they imply."""

    def __init__(self, data: Moments, pace: float) -> None:
        self.pace = pace
        n, self.m, self.C, self.L = data.n, data.m, data.C, data.C.diagonal()
        self.M, self.eta = np.zeros((n, n)), np.zeros((n, n, n))
        self.spare = np.empty_like(self.eta)
        self.parameters = np.zeros((n, n)), np.arctanh(self.m), np.zeros(n)

    @np.errstate(all="ignore")
    def exchange(self) -> float:
        """Run one round, and return the largest change."""
        (J, h, _), m, C, L = self.parameters, self.m, self.C, self.L
        t, alone = np.tanh(J), np.arctanh(m)
        x = np.tanh(alone[:, None] - self.M.T)  # x[k, i] is k's mean without i
        room = 1 - x * x
        M, f = np.arctanh(t * x), t * room / (1 - (t * x) ** 2)

        eta = np.subtract((C / L[:, None])[:, None], self.eta.transpose(1, 0, 2), out=self.spare)
        own = eta.diagonal(axis1=0, axis2=2).T.copy()  # own[j, i]: j's response to h_j without i
        eta *= f[:, :, None]
        received = eta.sum(axis=0)
        Lambda = received.diagonal() / L  # Eq. 51

        # The slope f[j, i] that would satisfy Eq. 50, and the coupling that has that slope.
        residual = C * (1 / L + Lambda)[:, None] - received
        np.fill_diagonal(residual, 0)
        f += residual.T / own
        wanted = 2 * f / (room + np.sqrt(room * room + 4 * (f * x) ** 2))
        new_J = np.arctanh(t + self.pace * (0.5 * (wanted + wanted.T) - t))
        new_h = alone - M.sum(axis=0) + Lambda * m

        changes = new_J - J, new_h - h, M - self.M, residual
        self.M, self.eta, self.spare = M, eta, self.eta
        self.parameters = new_J, new_h, Lambda
        return float(np.abs(np.concatenate(changes, axis=None)).max())
