"""The kernels that search a frame, against their plain versions."""

import numpy as np
import pytest
import skimage.data

from fodlib.imaging.components import components, plain_components
from fodlib.imaging.contrast import gradients
from fodlib.imaging.localisation import directions
from fodlib.imaging.markings import chord_strengths, magnitude, plain_chord_strengths

SHAPES = [(4, 4), (5, 40), (37, 6), (50, 71)]


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), *SHAPES])
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 1])
def test_components_are_opencvs(shape, share):
    mask = np.random.default_rng(0).random(shape) < share
    np.testing.assert_array_equal(components(mask), plain_components(mask))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("levels", [30, 256])
def test_directed_edges_and_ring_scores(shape, levels):
    planes = np.random.default_rng(0).integers(levels, size=(3, *shape), dtype=np.uint8)
    edges = directions.directed_edges(planes)
    np.testing.assert_array_equal(edges, directions.plain_directed_edges(planes))
    np.testing.assert_array_equal(directions.ring_scores(edges), directions.plain_ring_scores(edges))


def test_chords_along_a_line_are_strong_and_others_are_not():
    image = skimage.data.chelsea()[:100, :120] // 4
    image[50:] += 150
    slopes = gradients(image)
    ends = np.array([[3, 50], [116, 49], [116, 50], [3, 49], [20, 50], [60, 3], [70, 96]])
    strengths = chord_strengths(slopes, ends)
    np.testing.assert_array_equal(strengths, plain_chord_strengths(slopes, ends))
    assert strengths[0, 1] > 0
    assert strengths[0, 4] == strengths[5, 6] == 0
    np.testing.assert_allclose(magnitude(slopes), np.linalg.norm(slopes.reshape(6, 100, 120), axis=0), 1e-6)
