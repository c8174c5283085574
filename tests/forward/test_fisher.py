import numpy as np
import pytest

import explorer as ex
from explorer.forward.fisher import fisher_information
from tests.enumeration import features, probabilities, states


@pytest.mark.parametrize("n", [2, 3, 4, 8, 13])
def test_it_is_the_covariance_of_spins_and_products(n):
    model = ex.generate(n=n, sigma=0.5, seed=n)
    expected = np.cov(features(states(n)).T, aweights=probabilities(model), ddof=0)
    np.testing.assert_allclose(fisher_information(model.J, model.h), expected, atol=1e-12)


def test_underflow_gives_nan_and_no_wrong_number():
    assert np.isnan(fisher_information(-1e3 * (1 - np.eye(3)), np.zeros(3))).all()
