import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import fodlib
from fodlib.learn.gaussian_kernels import gaussian_kernel, plain_gaussian_kernel, points_of

ROWS, OTHERS = (np.random.default_rng(count).normal(0, 0.3, (count, 12)) for count in (5, 7))


@pytest.mark.parametrize(("mirrored", "nearest"), [(False, False), (True, False), (True, True)])
def test_the_kernel_equals_its_plain_version(mirrored, nearest):
    found = gaussian_kernel(*(points_of(side, mirrored, nearest) for side in (ROWS, OTHERS)), nearest)
    np.testing.assert_allclose(found, plain_gaussian_kernel(ROWS, OTHERS, mirrored, nearest))


def test_without_mirrors_it_is_scikit_learns():
    np.testing.assert_allclose(plain_gaussian_kernel(ROWS, OTHERS, False), rbf_kernel(ROWS, OTHERS, gamma=1))


def test_fitting_again_forgets_the_former_centres():
    labels = list("aaabbbb")
    model = fodlib.MultiKernelELM().fit(OTHERS[::-1], labels)
    model.scores(ROWS)
    fresh = fodlib.MultiKernelELM().fit(OTHERS, labels)
    np.testing.assert_array_equal(model.fit(OTHERS, labels).scores(ROWS), fresh.scores(ROWS))
