"""The conditional methods beside scikit-learn, pseudolm, each other and a bare pass."""

import os
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import explorer as ex
from benchmarks import peers
from benchmarks.harness import Row, best_times

SIZE = 20_000
AGREEMENT = 2e-5


def sampled(n, sigma, size=SIZE, beta=1.0):
    """Samples with a row each, as the peers get them."""
    data = ex.sample(ex.generate(n=n, sigma=sigma, beta=beta), size, seed=1)
    rows = np.repeat(data.spins, data.counts, axis=0)
    return ex.Samples(np.random.default_rng(0).permutation(rows))


def chain(n, size, coupling=0.4):
    flips = np.random.default_rng(0).random((size, n), np.float32) < 1 / (1 + np.exp(2 * coupling))
    flips[:, 0] = np.arange(size) % 2
    return ex.Samples(1 - 2 * np.logical_xor.accumulate(flips, axis=1).astype(np.int8))


def packed(fit):
    return fit.J + np.diag(fit.h)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def beside_scikit_learn(what, data, faster, spins=6):
    """The peer fits a few spins, with its faster solver at the loosest tolerance that agrees."""
    ours, chosen = partial(ex.infer, data, "plm-nodewise"), range(spins)
    answer, options = packed(ours())[:spins, :spins], []
    for solver in ("lbfgs", "newton-cholesky"):
        for tolerance in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8):
            peer = partial(peers.scikit_learn, data.spins, chosen, solver, tolerance)
            found = peer()[:, :spins]
            if (gap := np.abs((found + found.T) / 2 - answer).max()) < AGREEMENT:
                break
        options.append((gap >= AGREEMENT, *best_times(peer, budget=0.01), gap, solver, peer))
    *_, gap, solver, peer = min(options)
    mine, theirs = best_times(ours, peer, budget=0.7)
    return Row(
        f"`plm-nodewise`, {what}",
        mine,
        f"scikit-learn ({solver})",
        theirs * data.n / spins,
        faster=faster,
        accuracy=f"agree to {gap:.0e}; peer timed on {spins} spins and scaled",
    )


def beside_pseudolm(data):
    what, ours = "`plm-nodewise`, N = 64, M = 20,000", partial(ex.infer, data, "plm-nodewise", l2=0)
    (mine,) = best_times(ours, budget=0.5)
    if not (found := peers.pseudolm(data.spins)):
        return Row(what, mine, accuracy=f"pseudolm skipped: {peers.PSEUDOLM_SETUP}")
    theirs, model = found
    gap = np.abs(model - packed(ours())).max()
    return Row(what, mine, "pseudolm", theirs, faster=50, accuracy=f"the peer stops {gap:.0e} away")


def beside_nodewise(data, truth):
    methods = ("plm-nodewise", "plm", "mpf", "rise", "logrise")
    calls = [partial(ex.infer, data, method) for method in methods]
    base, *times = best_times(*calls, budget=0.4)
    first, *errors = (np.sqrt(np.mean((call().J - truth.J) ** 2)) for call in calls)
    for method, seconds, error in zip(methods[1:], times, errors, strict=True):
        accuracy = f"error in J {error:.4f} against {first:.4f}"
        what = f"`{method}`, N = 64, M = 20,000"
        yield Row(what, seconds, "`plm-nodewise`", base, within=4, accuracy=accuracy)


def large_chain():
    data = chain(1000, SIZE)
    table, weights = data.spins.astype(np.float32), np.full((1000, 1000), 1e-3, np.float32)
    fits = []
    mine, bare = best_times(
        lambda: fits.append(ex.infer(data, "plm")),
        lambda: np.tanh(table @ weights).T @ table,
        budget=0.1,
    )
    accuracy = (
        f"{fits[0].status}; neighbours' J averages {fits[0].J.diagonal(1).mean():.4f} for 0.4"
    )
    what = "`plm`, chain, N = 1,000, M = 20,000"
    return Row(what, mine, "one bare pass", bare, within=30, accuracy=accuracy)


def more_rows():
    calls = [partial(ex.infer, chain(64, size), "plm") for size in (10 * SIZE, SIZE)]
    many, few = best_times(*calls, budget=0.5)
    memory = "peak memory {:.0f} MB against {:.0f} MB".format(*(peak_bytes(c) / 1e6 for c in calls))
    what = "`plm`, chain, N = 64, M = 200,000"
    return Row(what, many, "M = 20,000", few, within=10, accuracy=memory)


def retina(path):
    from scipy.io import loadmat

    data = ex.Samples(
        loadmat(path)["bint"].transpose(0, 2, 1).reshape(-1, 160).astype(np.int8) * 2 - 1
    )
    fits, found = [], []
    mine, theirs = best_times(
        lambda: fits.append(peak_bytes(lambda: fits.append(ex.infer(data, "plm-nodewise")))),
        lambda: found.append(peers.scikit_learn(data.spins, range(2), "newton-cholesky", 1e-11)),
        budget=0.1,
    )
    fit, peak = fits
    gap = np.abs((found[0][:, :2] + found[0][:, :2].T) / 2 - packed(fit)[:2, :2]).max()
    return Row(
        "`plm-nodewise`, retina, N = 160, M = 283,041",
        mine,
        "scikit-learn (newton-cholesky)",
        theirs * 80,
        faster=30,
        accuracy=f"agree to {gap:.0e}; peer timed on 2 spins and scaled; peak {peak / 1e6:.0f} MB",
    )


def small_fits():
    for method, n, size, beta in (
        ("plm", 16, 100, 6),
        ("plm", 16, 10**6, 1),
        ("elasso", 16, 1000, 1),
        ("elasso", 50, 1000, 0.5),
    ):
        data = ex.sample(ex.generate(n=n, beta=beta), size, seed=1)
        fit = partial(ex.infer, data, method)
        what = f"`{method}`, N = {n}, M = {size:,}, β = {beta}"
        yield Row(what, *best_times(fit, budget=0.2), accuracy=fit().status)


def rows():
    warm = sampled(64, 0.08)
    yield beside_scikit_learn("N = 16, M = 20,000", sampled(16, 0.2), 25)
    yield beside_scikit_learn("N = 64, M = 20,000", warm, 100)
    yield beside_scikit_learn("N = 128, M = 20,000", sampled(128, 0.05), 50, spins=3)
    yield beside_scikit_learn("N = 64, M = 20,000, cold", sampled(64, 0.2), None, spins=3)
    yield beside_pseudolm(warm)
    yield from beside_nodewise(warm, ex.generate(n=64, sigma=0.08))
    yield from small_fits()
    yield more_rows()
    yield large_chain()
    if folder := os.environ.get("ISING_REFERENCE_DATA"):
        yield retina(Path(folder, "bint_fishmovie32_100.mat"))
