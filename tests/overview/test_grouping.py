import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from inkling_overview import grouping, louvain
from inkling_overview.grouping import METHODS, group
from inkling_overview.neighbours import nearest
from inkling_vision import vectors


def classes(sizes, spread=0.3, dimensions=48):
    random = np.random.default_rng(0)
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = random.normal(size=(len(sizes), dimensions))
    return centres[truth] + spread * random.normal(size=(len(truth), dimensions)), truth


def kinds(clusters, truth):
    return [sorted(set(truth[cluster.members].tolist())) for cluster in clusters if not cluster.noise]


@pytest.mark.parametrize("sizes", [(6, 4), (120, 60, 30, 15), range(32, 20, -1)])
def test_the_classes_are_found_untold_the_largest_first(sizes):
    points, truth = classes(list(sizes))
    assert kinds(group(points, "graph"), truth) == [[number] for number in range(len(sizes))]


def test_ca_keeps_classes_apart_and_sets_outliers_aside():
    points, truth = classes([80] * 4, 0.1)
    outliers = points.mean(axis=0) + np.random.default_rng(1).normal(size=(6, 48))
    *clusters, noise = group(np.vstack([points, outliers]), "ca")
    assert all(len(kind) == 1 for kind in kinds(clusters, truth))
    assert len(clusters) <= 12
    assert noise.noise
    assert set(range(320, 326)) <= set(noise.members.tolist())


def test_a_ring_of_views_is_one_group():
    random, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.column_stack([np.ones(24), np.cos(angles) / 2, np.sin(angles) / 2])
    points = np.vstack([ring @ random.normal(size=(3, 48)) for _ in range(10)])
    assert sorted(kinds(group(points, "graph"), np.repeat(np.arange(10), 24))) == [[n] for n in range(10)]


def test_pictures_beyond_the_sample_join_their_class_without_a_square_matrix(monkeypatch):
    monkeypatch.setattr(grouping, "SAMPLE", 200)
    points, truth = classes([3000, 2000, 1000])
    group(points[:20], "graph")  # the imports are not counted
    tracemalloc.start()
    clusters = group(points, "graph")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kinds(clusters, truth) == [[0], [1], [2]]
    assert peak < len(points) ** 2 / 4


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 2, 4, 5, 10, 33])
@pytest.mark.parametrize("spread", [0, 1], ids=["identical", "unlike"])
def test_every_picture_is_in_exactly_one_group(method, count, spread):
    clusters = group(classes([count], spread)[0], method)
    assert sorted(member for cluster in clusters for member in cluster.members) == list(range(count))
    assert len(clusters) <= max(count // 2 + 1, 1)


def test_a_groups_first_member_is_its_most_typical():
    points, truth = classes([30, 20])
    points[truth.argmin()] = points[truth == 0].mean(axis=0)
    assert group(points, "graph")[0].members[0] == truth.argmin()


def test_neighbours_are_those_of_the_whole_matrix():
    points = vectors.unit(classes([300], 3)[0])
    assert (nearest(points, None, 3) == np.argsort(-points @ points.T)[:, 1:4]).all()


def test_louvain_reaches_the_known_modularity_of_a_ring_of_cliques():
    cliques, size = 8, 5
    links = np.kron(np.eye(cliques), 1 - np.eye(size))
    links[np.arange(cliques) * size, np.arange(cliques) * size - 1] = 1
    links = sparse.csr_array(np.maximum(links, links.T))
    labels = louvain.communities(links, 1)
    assert (len(set(labels)), np.ptp(labels.reshape(cliques, size), axis=1).max()) == (cliques, 0)
    # 10 of each clique's 11 links are within it.
    assert louvain.modularity(links, labels, 1) == pytest.approx(10 / 11 - 1 / cliques)
    assert len(set(louvain.communities(links, 0.1))) < cliques
