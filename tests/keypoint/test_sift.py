import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates, maximum_filter, minimum_filter

from inkling_keypoint import histograms, scale_space, sift
from inkling_keypoint.points import grey
from tests.keypoint.scenes import scene

PIXELS = scene(0, 128, 96)


@pytest.fixture(scope="module")
def levels():
    return scale_space.octaves(grey(PIXELS))[0]


def test_the_extrema_are_the_vertices_of_those_among_26_neighbours_that_lie_on_no_edge(levels):
    differences, border, expected = np.diff(levels, axis=0).astype(float), scale_space.BORDER, []
    peaks = (differences == maximum_filter(differences, 3)) & (differences > scale_space.CONTRAST / 2)
    pits = (differences == minimum_filter(differences, 3)) & (differences < -scale_space.CONTRAST / 2)
    for s, y, x in np.argwhere((peaks | pits)[1:-1, border:-border, border:-border]) + np.array([1, border, border]):
        cube = differences[s - 1 : s + 2, y - 1 : y + 2, x - 1 : x + 2]
        slope = np.array(np.gradient(cube))[:, 1, 1, 1]
        hessian = np.array([np.gradient(each) for each in np.gradient(cube)])[..., 1, 1, 1]
        np.fill_diagonal(hessian, [np.diff(line, 2)[0] for line in (cube[:, 1, 1], cube[1, :, 1], cube[1, 1])])
        offset, (one, other) = -np.linalg.solve(hessian, slope), np.linalg.eigvalsh(hessian[1:, 1:])
        contrast = abs(cube[1, 1, 1] + slope @ offset / 2)
        if abs(offset).max() < 1 and 0.1 < one / other < 10 and contrast > scale_space.CONTRAST:
            expected.append([x + offset[2], y + offset[1], s + offset[0], contrast])
    assert len(expected) > 50
    assert np.array(sorted(scale_space.extrema(levels).tolist())) == pytest.approx(np.array(sorted(expected)), abs=1e-2)


def test_a_descriptor_is_lowes_histogram_of_the_gradients_on_its_grid(levels):
    x, y, sigma, turn = 20.3, 70.8, 2.1, 2.0
    corners = np.linspace(-2.5, 2.5, histograms.GRID + 1)
    there = x + 1j * y + (corners + 1j * corners[:, None]) * 3 * sigma * np.exp(1j * turn)
    patch = map_coordinates(levels[2], [there.imag, there.real], order=1, mode="nearest")
    gradient = np.diff(patch[1:] + patch[:-1], axis=1) + 1j * np.diff(patch[:, 1:] + patch[:, :-1], axis=0)
    middles = (corners[1:] + corners[:-1]) / 2
    cells = np.maximum(1 - abs(middles - np.arange(-1.5, 2)[:, None]), 0) * np.exp(-(middles**2) / 8)
    bins = np.maximum(1 - abs(np.angle(gradient[..., None] / np.exp(2j * np.pi * np.arange(8) / 8))) * 4 / np.pi, 0)
    expected = np.einsum("ay,bx,yx,yxo->abo", cells, cells, abs(gradient), bins).ravel()
    expected = np.minimum(expected / np.linalg.norm(expected), 0.2)
    described = histograms.described(levels, np.float32([[x, y, 2.2, sigma]]), np.float32([turn]))
    assert described[0] == pytest.approx(np.sqrt(expected / expected.sum()), abs=5e-3)


def test_most_points_are_opencvs_with_its_sizes_and_directions():
    finder = cv2.SIFT.create(contrastThreshold=0.005, enable_precise_upscale=True)
    theirs = np.array([(*each.pt, np.log(each.size), np.radians(each.angle)) for each in finder.detect(grey(PIXELS))])
    apart = sift.detect(PIXELS, 50).places[:50, None] - theirs - (0.5, 0.5, 0, 0)
    apart[..., 3] = (apart[..., 3] + np.pi) % (2 * np.pi) - np.pi
    assert (abs(apart) < (0.5, 0.5, 0.1, 0.15)).all(axis=2).any(axis=1).mean() > 0.6


def test_a_point_with_two_directions_comes_again_after_all_the_others():
    places = sift.detect(PIXELS, 50).places
    assert len(np.unique(places[:50, :3], axis=0)) == len(np.unique(places[:, :3], axis=0)) == 50 < len(places)
