"""Competitive Agglomeration on clouds whose clusters are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inkling_vision.agglomeration import NOISE, Competition, agglomerate, memberships

PLAIN = Competition(most=12, least_share=0.02, rounds=30)
CORNERS = np.array([[0, 0], [10, 0], [0, 10], [10, 10], [20, 5]])


def clouds(centres, spreads=1.0, each=100):
    offsets = np.random.default_rng(0).normal(size=(len(centres), each, 2)) * spreads
    return (np.array(centres)[:, None] + offsets).reshape(-1, 2), np.repeat(np.arange(len(centres)), each)


def same_partition(found, truth):
    return len(set(zip(found, truth, strict=True))) == len(set(found)) == len(set(truth))


@pytest.mark.parametrize("count", [2, 3, 5])
def test_it_finds_how_many_clusters_there_are(count):
    points, truth = clouds(CORNERS[:count])
    found = agglomerate(points, PLAIN)
    assert same_partition(found.labels, truth)
    assert np.abs(found.centres[found.labels] - CORNERS[truth]).max() < 0.5


def test_without_competition_the_clusters_stay_too_many():
    assert len(agglomerate(clouds(CORNERS[:3])[0], replace(PLAIN, strength=0)).centres) > 6


def test_outliers_go_to_the_noise_cluster():
    points, truth = clouds(CORNERS[:3], 0.5)
    labels = agglomerate(np.vstack([points, [[18, 18], [-9, -8]]]), replace(PLAIN, noise=20)).labels
    assert labels[-2:].tolist() == [NOISE, NOISE]
    assert same_partition(labels[:-2], truth)


def test_mahalanobis_distance_gives_a_long_cluster_its_ends():
    long, _ = clouds([[0, 0]], np.array([3, 0.2]), 300)
    points = np.vstack([long, clouds([[9, 4]], 0.3, 300)[0], [[7, 0]]])
    two = replace(PLAIN, most=2, strength=0)
    plain, shaped = (agglomerate(points, replace(two, mahalanobis=flag)).labels for flag in (False, True))
    assert (shaped[:300] == shaped[0]).sum() > (plain[:300] == plain[0]).sum()


def test_a_weight_counts_as_that_many_points():
    points, weights = np.array([[0.0], [1.0]]), np.array([3.0, 1.0])
    assert agglomerate(points, replace(PLAIN, most=1), weights).centres.item() == pytest.approx(0.25)


def test_memberships_follow_the_formula():
    random = np.random.default_rng(0)
    distances, populations = random.uniform(1, 2, (4, 30)).astype("f4"), random.dirichlet([5] * 4).astype("f4")
    fuzzy = 1 / distances / (1 / distances).sum(axis=0)
    bias = 0.3 / distances * (populations[:, None] - populations @ fuzzy)
    assert memberships(distances, populations, np.full(4, 0.3, "f4"), np.inf) == pytest.approx(fuzzy + bias, abs=1e-5)


@given(arrays(np.float32, st.tuples(st.integers(1, 30), st.integers(1, 3)), elements=st.integers(-3, 3)), st.booleans())
def test_any_points_get_labels_and_finite_centres(points, full):
    competition = replace(PLAIN, rounds=5, adaptive=full, mahalanobis=full, crisp=full, noise=9 if full else None)
    found = agglomerate(points, competition)
    assert np.isfinite(found.centres).all()
    assert set(found.labels) - {NOISE} == set(range(len(found.centres))) != set()
