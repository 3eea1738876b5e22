import numpy as np
import pytest

from spacy_joint_crf.evaluation.plots import scatter
from spacy_joint_crf.evaluation.report import report_layer
from spacy_joint_crf.evaluation.tallies import Tally

RANDOM = np.random.default_rng(0)
RIGHT = RANDOM.integers(2, 9, 400)
GAIN = RANDOM.integers(-1, 3, 400)


def difference(a, b, seed=0):
    tallies = {name: Tally([[n, 10, 10] for n in right]) for name, right in [("a", a), ("b", b)]}
    (result,) = report_layer(tallies, 2000, seed)["differences"]
    return result


def test_the_interval_is_that_of_the_paired_differences():
    result = difference(RIGHT, RIGHT + GAIN)
    mean, error = GAIN.mean() / 10, GAIN.std() / 10 / np.sqrt(len(GAIN))
    assert (result["pipeline"], result["baseline"], result["significant"]) == ("b", "a", True)
    assert result["f"] == pytest.approx(mean)
    assert result["low"] == pytest.approx(mean - 1.96 * error, abs=error / 5)
    assert result["high"] == pytest.approx(mean + 1.96 * error, abs=error / 5)


def test_equal_pipelines_do_not_differ():
    result = difference(RIGHT, RIGHT)
    assert (result["low"], result["high"], result["significant"]) == (0, 0, False)


def test_the_seed_decides_the_samples():
    first, again, other = (difference(RIGHT, RIGHT[::-1], seed) for seed in (0, 0, 1))
    assert first == again != other


def test_the_plot_has_each_sentence_that_has_an_item():
    x = Tally([[1, 2, 2], [1, 2, 2], [0, 0, 0], [0, 0, 0], [3, 3, 3]])
    y = Tally([[2, 2, 2], [2, 2, 2], [0, 0, 0], [0, 1, 0], [3, 3, 3]])
    (axes,) = scatter("entities", ("x", "y"), x, y).axes
    drawn = {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections}
    assert drawn == {"2 above": [[0.5, 1]], "1 on": [[1, 1]], "1 below": [[1, 0]]}
