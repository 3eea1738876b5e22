import numpy as np
import pytest

from spacy_joint_crf.compiled.affine import Affine

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 1, 1), (7, 21, 40), (8, 96, 16)])
def test_each_row_has_the_product_at_its_own_scale(rows, inputs, outputs):
    weight, bias = RANDOM.normal(size=(outputs, inputs)), RANDOM.normal(size=outputs)
    sizes = 10.0 ** np.arange(rows)[:, None] / 1000
    x = (RANDOM.normal(size=(rows, inputs)) * sizes).astype(np.float32)
    affine = Affine(weight, bias)
    out = affine(x)
    errors = np.linalg.norm(out[:, :outputs] - x @ weight.T - bias, axis=1)
    assert (errors < 0.025 * np.linalg.norm(x @ weight.T, axis=1)).all()
    assert (out == affine(np.asfortranarray(x))).all()
    assert not out[:, outputs:].any()
    assert (out == np.vstack([affine(row[None]) for row in x])).all()


@pytest.mark.parametrize("inputs", [2, 16, 4096])
@pytest.mark.parametrize("value", [-3.0, 0.0, 3.0])
def test_the_largest_sums_do_not_overflow(inputs, value):
    affine = Affine(np.full((1, inputs), 0.5), np.ones(1))
    out = affine(np.full((1, inputs), value, np.float32))
    assert out[0, 0] == pytest.approx(0.5 * value * inputs + 1, rel=0.01)
