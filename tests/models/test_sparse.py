import numpy as np
from numpy.testing import assert_allclose

from spacy_joint_crf.models.averaging import mass
from spacy_joint_crf.models.sparse import Learning, Noise, SparseTable

RANDOM = np.random.default_rng(0)
KEYS = RANDOM.integers(2**63, size=40, dtype=np.uint64)


def predict(table, keys):
    out = np.zeros((keys.shape[1], table.width), np.float32)
    table.packed.add_to(out, keys)
    return out


def test_training_is_averaged_adagrad():
    table = SparseTable(32, Learning(rate=0.1, smoothing=0.5))
    weights, squares, average = np.zeros((3, len(KEYS), 32))
    for step in range(1, 21):
        gradient = np.zeros_like(weights)
        for _ in range(2):  # Gradients accumulate until the step.
            rows, d_out = RANDOM.integers(len(KEYS), size=(3, 5)), RANDOM.normal(size=(5, 32))
            out, backprop = table.begin_update((KEYS[rows], Noise(0.0, np.ones(5, np.uint32))))
            assert_allclose(out, weights[rows].sum(0), atol=1e-5)
            backprop(d_out)
            np.add.at(gradient, rows, d_out)
        table.finish_update(None)
        squares += gradient**2
        weights -= 0.1 * gradient / np.sqrt(squares + 0.5)
        average += (mass(step) - mass(step - 1)) * weights / mass(20)
    assert_allclose(predict(table, KEYS[None]), average, atol=table.packed.scale * 0.51)
    loaded = SparseTable(16, table.learning).from_bytes(table.to_bytes())
    assert (predict(loaded, KEYS[None]) == predict(table, KEYS[None])).all()
    assert not predict(loaded, ~KEYS[None]).any()


def test_small_gradients_earn_no_row_and_small_weights_are_pruned():
    table = SparseTable(16, Learning(rate=1.0, smoothing=1.0, threshold=0.05, prune=0.2))
    _, backprop = table.begin_update((KEYS[None, :3], Noise(0.0, np.ones(3, np.uint32))))
    backprop(np.array([[0.01], [0.1], [1.0]]))
    table.finish_update(None)
    assert table.packed.rows(KEYS[:3]).tolist() == [0, 0, 1]
    noise = Noise(0.0, np.ones(3, np.uint32))
    out, _ = table.begin_update((KEYS[None, :3], noise))
    assert (out[:, 0] != 0).tolist() == [False, True, True]
    out, _ = table.begin_update((KEYS[None, :3], noise._replace(pruned=True)))
    assert_allclose(out, predict(table, KEYS[None, :3]), atol=1e-6)


def test_a_loaded_table_learns_slowly_unless_it_is_unsettled():
    def moved(settled):
        table = SparseTable(16, Learning(rate=1.0, smoothing=1.0))
        table.start_from(KEYS[:1], np.full((1, 16), 2, np.float32))
        table.settled = settled
        table.begin_update((KEYS[None, :1], Noise(0.0, np.ones(1, np.uint32))))[1](np.ones((1, 16)))
        table.finish_update(None)
        return 2 - predict(table, KEYS[None, :1])[0, 0]

    assert_allclose([moved(True), moved(False)], [12**-0.5, 2**-0.5], atol=1e-5)


def test_dropout_hides_rare_features_most():
    np.random.seed(0)
    table = SparseTable(16, Learning(rate=1.0, smoothing=1.0, rarity=1.0))
    keys = np.repeat(KEYS[:2], 2000)[None]
    origins = np.append(np.ones(2000), 2 ** (np.arange(2000) % 32)).astype(np.uint32)
    table.begin_update((keys, Noise(0.0, origins)))[1](np.ones((4000, 16)))
    table.finish_update(None)
    out, _ = table.begin_update((keys, Noise(0.2, origins)))
    assert_allclose((out[:, 0] != 0).reshape(2, -1).mean(1), [0.4, 0.8], atol=0.04)
