"""What the page agrees to compute, and roughly how long that takes on one ordinary core.

The estimates only choose where work runs and how many instances a curve gets. They are fixed
rather than measured, so that a link shows the same curves on any machine.
"""

import math
from collections.abc import Iterable

from explorer.analysis.experiment import Experiment, Series
from explorer.forward.exact import MAX_EXACT, MAX_TABULATED

MAX_N = 200
MAX_CELLS = 20_000_000
MAX_SAMPLES = 10_000_000
INSTANT = 0.012  # seconds that the server may spend without a worker

# Passes over the data, relative to plm.
_PASSES = {"elasso": 60, "rise": 3, "logrise": 3}


def max_samples(n: int) -> int:
    """Up to N = 20 patterns repeat, and are kept as counts; above it each row is kept."""
    if n <= 20:
        return MAX_SAMPLES
    unit = 10 ** int(math.log10(MAX_CELLS / n))
    return MAX_CELLS // n // unit * unit


def _exact_sum(n: int) -> float:
    return 2e-4 + 2e-10 * 2**n + 3e-8 * 2 ** (2 * n / 3)


def _rows(experiment: Experiment) -> int:
    n = experiment.n
    return min(experiment.samples or (2**n if n <= MAX_TABULATED else 0), 2**n)


def is_glassy(experiment: Experiment) -> bool:
    """Whether samples come from Markov chains that are cold enough to need tempering."""
    if experiment.n <= MAX_EXACT or experiment.graph in ("chain", "tree"):
        return False
    degree = experiment.mean_degree
    spread = experiment.sigma * (1 if experiment.scale_by_degree else math.sqrt(degree))
    return experiment.beta * (spread + max(experiment.mean, 0) * degree) > 1.2


def data_seconds(experiment: Experiment) -> float:
    n, samples = experiment.n, experiment.samples
    if samples is None:
        return _exact_sum(n)
    moments = _rows(experiment) * n * (5e-9 + 5e-11 * n)
    if n <= MAX_EXACT:
        return _exact_sum(n) + 5e-4 + 2e-7 * _rows(experiment) + moments
    return (0.05 * n if is_glassy(experiment) else 0.04) + 5e-8 * samples * n + moments


def fit_seconds(experiment: Experiment, series: Series) -> float:
    method, n = series.method, experiment.n
    if n > method.max_n:
        return 0.0
    matrices = 1e-4 + 1e-7 * n**2 + 3e-10 * n**3
    if method.closed_form:
        return matrices * (15 if series.given and method.variant == "adaptive" else 1)
    if method.needs == "patterns":
        passes = _PASSES.get(method.family, 1)
        solve = 3e-12 * n**6 if method.family == "ratio" else 0
        return passes * (4e-3 + 20 * matrices + _rows(experiment) * n * (4e-8 + 7e-10 * n)) + solve
    if method.family == "mle":
        return 35 * _exact_sum(n)
    if method.family == "plefka":
        return 3e-3 + 1e-5 * 2**n
    return 0.02 + 3e-6 * n**3 if method.family == "susp" else 40 * matrices


def seconds(experiment: Experiment, series: Iterable[Series] | None = None) -> float:
    """One instance: its data, and a fit for each series."""
    series = experiment.series() if series is None else series
    return data_seconds(experiment) + sum(fit_seconds(experiment, one) for one in series)


def affordable(one_instance: float, budget: float, most: int) -> int:
    """How many instances fit in the budget, given the seconds that one takes over a whole curve."""
    return max(1, min(most, int(budget / one_instance)))
