import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from spacy_joint_crf.models.network import Network
from spacy_joint_crf.models.recurrent import Recurrent

BOUNDS = np.cumsum([0, 1, 7, 48, 2, 30, 16, 70])


def one_at_a_time(module, x):
    """Plain PyTorch on each sequence alone."""
    outputs = []
    for piece in x.split(np.diff(BOUNDS).tolist()):
        for layer in module.layers:
            piece, _ = layer(torch.nn.functional.pad(piece, (0, 1)))
        outputs.append(piece)
    return torch.cat(outputs)


@pytest.mark.parametrize(("size", "hidden", "depth"), [(32, 32, 1), (21, 50, 2), (5, 3, 1)])
def test_compiled_recurrence_is_pytorchs_up_to_rounding(size, hidden, depth):
    torch.manual_seed(0)
    network = Network(Recurrent(size, hidden, depth))
    network.weights = {name: 3 * array for name, array in network.weights.items()}
    x = torch.randn(BOUNDS[-1], size)
    expected = one_at_a_time(network.module, x).detach().numpy()
    states = x.numpy()
    for layer in network.compiled:
        states = layer(states, BOUNDS)
    # Weights and inputs are rounded to bytes.
    assert_allclose(states, expected, atol=0.06)
    assert np.linalg.norm(states - expected) < 0.02 * np.linalg.norm(expected)


def test_sequences_that_share_a_lane_do_not_see_each_other():
    torch.manual_seed(0)
    network = Network(Recurrent(8, 16, 2))
    x, d_states = torch.randn(BOUNDS[-1], 8, requires_grad=True), torch.randn(BOUNDS[-1], 32)
    states, backprop = network.begin_update((x.detach().numpy(), BOUNDS, 0.0))
    expected = one_at_a_time(network.module, x)
    expected.backward(d_states)
    # Training may use 16-bit floats.
    assert_allclose(states, expected.detach().numpy(), atol=0.01)
    assert_allclose(backprop(d_states.numpy()), x.grad.numpy(), atol=0.01)
