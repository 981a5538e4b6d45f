"""`entropy` and `gini` do not take class counts for labels."""

import numpy as np
import pytest

import melon_fp as mf

measures = pytest.mark.parametrize("measure", [mf.entropy, mf.gini])


@measures
@pytest.mark.parametrize(
    "numbers",
    [[8, 9], (3, 3), [0, 5], [2, 2, 2], [6.5, 1.5], np.array([8, 9]), [100] * 26],
    ids=str,
)
def test_numbers_must_say_what_they_are(measure, numbers):
    with pytest.raises(mf.DataError, match=r"counts=.* or labels="):
        measure(iter(numbers))
    assert measure(counts=numbers) == measure(dict(enumerate(numbers)))
    assert measure(labels=numbers) == measure(list(map(str, numbers)))


@measures
@pytest.mark.parametrize(
    "labels", [[], [7], [0, 1, 1], [True, False], [-1, 1], np.arange(150) % 3], ids=len
)
def test_plain_labels_need_no_keyword(measure, labels):
    assert measure(labels) == measure(list(map(str, labels)))


@measures
@pytest.mark.parametrize(
    "options", [{}, {"labels": [1], "counts": [1]}, {"counts": [1], "weights": [1]}, {"counts": 8}]
)
def test_one_collection_is_needed(measure, options):
    with pytest.raises(mf.OptionError):
        measure(**options)


def test_counts_serve_a_criterion_of_ones_own():
    melons = mf.datasets.watermelon()
    with pytest.raises(mf.OptionError, match="counts="):
        mf.grow(melons, mf.ID3(criterion=lambda weights: mf.entropy(weights, None)))
    own = mf.grow(melons, mf.ID3(criterion=lambda weights: mf.entropy(counts=weights)))
    assert mf.to_text(own) == mf.to_text(mf.grow(melons, mf.ID3()))
