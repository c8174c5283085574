"""From patterns and options to an estimate with an honest status."""

from dataclasses import replace

import numpy as np

from explorer.data import Patterns
from explorer.inverse.conditional.descent import Solution
from explorer.inverse.conditional.design import Design
from explorer.inverse.conditional.objective import Objective
from explorer.inverse.conditional.quadratic import ratio
from explorer.inverse.conditional.solver import minimise
from explorer.inverse.fit import Declined, Estimate, listing
from explorer.inverse.prior import held_pairs_message, named_pairs
from explorer.model import Array

_ADVICE = "Try l2 = 1, or take more samples."


def solve(data: Patterns, loss: str, joint: bool, l1: float, l2: float) -> Estimate:
    """Minimise each spin's loss + (l2/2M) Σ_j J_ij² + l1 √(ln(N²/0.05)/M) Σ_j |J_ij|.

    A `joint` fit minimises their sum with one symmetric J; otherwise J_ij is averaged with J_ji.
    The fit is `ok` only where every J and h is within about 1e-5 of a finite optimum.
    """
    design, n = Design(data), data.n
    if n == 1:
        return Estimate(*design.model(design.independent()))
    # The solver's couplings are K = ±4J.
    ridge, lasso = l2 / data.size / 16, l1 * np.sqrt(np.log(n * n / 0.05) / data.size) / 4
    if not ridge and data.size < np.inf:
        refuse_twins(design, _ADVICE)
        if not lasso:
            _refuse_gaps(design)
    if loss == "log-exponential" and not ridge and not lasso:
        loss = "exponential"  # the same optimum, and Newton's method finds it more easily
    weights = np.full((n, 1), lasso) if lasso else None
    objective = Objective(design, loss, joint, np.arange(n), ridge, weights)
    solution = minimise(objective, tolerance=5e-6 if data.size < np.inf else 1e-7)
    if not solution.settled.all():
        raise _failure(objective, solution)

    def refit(weaker: float) -> Array:
        loosened = replace(objective, ridge=ridge * weaker / l2)
        return _averaged(design, minimise(loosened, solution.theta, tolerance=2e-3).theta)[0]

    J, h = _averaged(design, solution.theta)
    return Estimate(J, h, message=held_pairs_message(J, refit, design.moments, l2))


def refuse_twins(design: Design, advice: str) -> None:
    """Without a ridge, nothing says how to share a coupling between two copies of a variable."""
    if twins := named_pairs(np.abs(design.correlations) > 1 - 1e-13, design.moments.names):
        raise Declined(
            "undetermined",
            f"One variable fixes the other in {twins}. Leave one of each out. {advice}",
        )


def _averaged(design: Design, theta: Array) -> tuple[Array, Array]:
    J, h = design.model(theta)
    return (J + J.T) / 2, h


def _refuse_gaps(design: Design) -> None:
    """The plain reasons for which an unpenalised fit has no finite optimum."""
    if design.size <= design.n:
        reason = f"{design.size:g} samples are too few for {design.n} variables"
    elif empty := named_pairs(design.rarest == 0, design.moments.names):
        reason = f"one of the four joint states never occurs in {empty}"
    elif design.precision is None:
        reason = "some variables are fixed by the others"
    else:
        return
    raise Declined("undetermined", f"No finite fit exists without a penalty: {reason}. {_ADVICE}")


def _failure(objective: Objective, solution: Solution) -> Declined:
    names = objective.design.moments.names
    if objective.design.size == np.inf:
        return Declined(
            "undetermined",
            "The spins are frozen: the states that would fix the couplings are so rare that"
            " rounding hides them. Lower β or σ.",
        )
    advice = "Try a larger l2." if objective.ridge else _ADVICE
    if objective.loss == "log-exponential":
        advice = "logRISE runs away where the others predict a spin without fail: try rise."
    if not solution.flat.any():
        (rows,) = (~solution.settled).nonzero()
        which = "" if objective.joint else f" for {listing((names[i] for i in rows), rows.size)}"
        message = f"The fit did not settle{which}: the data barely constrain it."
        return Declined("not-converged", f"{message} {advice}")
    drift = np.abs(solution.step[:, :-1]) * solution.flat[:, None]
    drift = ratio(drift, objective.largest(drift))
    drift = np.maximum(drift, drift.T)
    loose = named_pairs(drift > 0.1, names, drift) or "some pairs"
    if objective.ridge:
        message = f"Neither the data nor so weak a prior can hold the coupling of {loose}."
    else:
        message = (
            "No single finite fit exists, because some combination of values never occurs."
            f" Nothing holds the coupling of {loose}."
        )
    return Declined("undetermined", f"{message} {advice}")
