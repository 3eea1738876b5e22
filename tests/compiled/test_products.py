import numba
import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from spacy_joint_crf.compiled import products
from spacy_joint_crf.compiled.products import LARGEST_WEIGHT, add_products, as_floats, integer_zeros
from spacy_joint_crf.compiled.simd import store


def multiply(x, w, out):
    for k in range(len(x)):
        store(out, 16 * k, as_floats(add_products(integer_zeros(), x, 16 * k, w, 256 * k)))


@pytest.mark.parametrize("feature", ["avx512vnni", "avx512bw", "avx2", "ssse3", None])
def test_every_instruction_set_gives_the_exact_sums(monkeypatch, feature):
    if feature and not get_host_cpu_features().get(feature):
        pytest.skip(f"This processor lacks {feature}.")
    monkeypatch.setattr(products, "_features", lambda context: [f"+{feature}"])
    random = np.random.default_rng(0)
    x = random.integers(0, 256, (50, 4, 4)).astype(np.uint8)
    w = random.integers(-LARGEST_WEIGHT, LARGEST_WEIGHT + 1, (50, 4, 16, 4)).astype(np.int8)
    x[:2], w[0], w[1] = 255, LARGEST_WEIGHT, -LARGEST_WEIGHT
    out = np.empty((50, 16), np.float32)
    numba.njit(multiply)(x, w, out)
    assert (out == np.einsum("nqk,nqlk->nl", x.astype(int), w)).all()
