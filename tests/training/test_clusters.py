import numpy as np

from spacy_joint_crf.training.clusters import cluster_paths


def test_the_tree_parts_far_groups_before_near_ones():
    centres = np.array([[5, 1, 0], [5, -1, 0], [-5, 0, 1], [-5, 0, -1]]).repeat(20, axis=0)
    paths = cluster_paths(centres + np.random.default_rng(0).normal(0, 0.05, centres.shape), 4)
    a, b, c, d = paths[::20]
    assert paths == [path for path in (a, b, c, d) for _ in range(20)]
    assert sorted([a, b, c, d]) == ["00", "01", "10", "11"]
    assert a[0] == b[0]


def test_no_path_continues_another():
    paths = set(cluster_paths(np.random.default_rng(0).normal(size=(500, 8)), 50))
    assert len(paths) == 50
    assert not any(a != b and a.startswith(b) for a in paths for b in paths)


def test_equal_vectors_stay_together():
    assert cluster_paths(np.ones((3, 2)), 10) == ["0"] * 3
    assert len(set(cluster_paths(np.eye(3).repeat(2, axis=0), 10))) == 3
