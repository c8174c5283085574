import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import explorer as ex
from explorer.forward.graphs import GRAPHS
from explorer.forward.instances import Ensemble
from explorer.model import pairs


def graph_of(*arguments, **options):
    return nx.from_numpy_array(ex.generate(*arguments, **options).J != 0)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("degree", [1, 3, 40])
def test_every_size_works_and_reports_its_real_degree(graph, degree):
    for n in range(2, 20):
        for seed in (0, 1):
            edges = graph_of(graph, n, degree=degree, seed=seed).number_of_edges()
            assert edges > 0
            assert Ensemble(graph, n, degree=degree).mean_degree == 2 * edges / n


def test_each_graph_has_its_shape():
    assert nx.is_isomorphic(graph_of("complete", 6), nx.complete_graph(6))
    assert nx.is_isomorphic(graph_of("chain", 6), nx.path_graph(6))
    assert nx.is_isomorphic(graph_of("ring", 6), nx.cycle_graph(6))
    assert nx.is_isomorphic(graph_of("lattice", 12), nx.grid_2d_graph(3, 4))
    assert set(graph_of("lattice", 5).edges) == {(0, 1), (1, 2), (0, 3), (1, 4), (3, 4)}
    assert nx.is_tree(graph_of("tree", 25))
    assert {d for _, d in graph_of("regular", 12, degree=9).degree} == {9}
    assert {d for _, d in graph_of("regular", 7, degree=3).degree} in ({2}, {4})
    assert graph_of("erdos-renyi", 50, degree=4).number_of_edges() == 100
    assert max(d for _, d in graph_of("scale-free", 300, degree=4).degree) > 20


@pytest.mark.parametrize("graph", GRAPHS)
def test_sigma_and_beta_rescale_the_same_instance(graph):
    weak, strong = ex.generate(graph, 9, 0.1, 1, seed=4), ex.generate(graph, 9, 0.3, 2, seed=4)
    assert_allclose(strong.J, 3 * weak.J)
    assert_allclose(strong.h, 3 * weak.h)
    assert not np.allclose(ex.generate(graph, 9, 0.1, seed=5).h, weak.h)


def test_the_options_set_the_distributions():
    upper = pairs(300)
    plain = ex.generate(n=300, sigma=0.5)
    assert_allclose([plain.J[upper].std(), plain.h.std()], 0.5, rtol=0.1)
    assert set(ex.generate(n=300, sigma=0.5, distribution="binary").J[upper]) == {-0.5, 0.5}
    assert_allclose(ex.generate(n=300, sigma=0.5, mean=-1).J[upper], plain.J[upper] - 1)
    assert_allclose(ex.generate(n=300, sigma=0.5, field_sigma=0.1).h, plain.h / 5)
    assert_allclose(ex.generate(n=300, sigma=0.5, scale_by_degree=True).J, plain.J / 299**0.5)


def test_changing_a_model_leaves_later_ones_alone():
    first = ex.generate(n=4)
    expected = first.J.copy()
    first.J[:] = 0
    assert_array_equal(ex.generate(n=4).J, expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"graph": "latice"}, "did you mean 'lattice'"),
        ({"n": 1}, "n must be at least 2"),
        ({"n": 2.5}, "whole"),
        ({"n": 10**6}, "at most 5,000"),
        ({"sigma": -1}, "sigma"),
        ({"beta": 0}, "beta"),
        ({"sigma": float("nan")}, "finite"),
        ({"seed": "x"}, "seed"),
        ({"colour": 1}, "colour"),
    ],
)
def test_bad_arguments_name_their_cause(options, cause):
    with pytest.raises(ex.InputError, match=cause):
        ex.generate(**options)


@pytest.mark.parametrize(
    ("J", "h", "cause"),
    [
        ([[0, 1], [2, 0]], [0, 0], "symmetric"),
        ([[1, 0], [0, 0]], [0, 0], "diagonal"),
        ([[0, 1], [1, 0]], [0], "shape"),
        ([[0, np.nan], [np.nan, 0]], [0, 0], "finite"),
        ("J", [0], "real numbers"),
    ],
)
def test_a_bad_model_is_refused(J, h, cause):
    with pytest.raises(ex.InputError, match=cause):
        ex.IsingModel(J, h)
