"""The examples run, and the hand-written ID3 is the library's."""

from hypothesis import example, given

import melon_fp as mf
from examples.id3_by_hand import id3
from tests.processes import run_python
from tests.strategies import Sample, samples
from tests.trees import close, nodes, question

MELONS = mf.datasets.watermelon("2.0")
GAPPY, MEASURED = mf.datasets.watermelon("2.0-alpha"), mf.datasets.watermelon("3.0")


@given(samples(task="classification", weighted=False))
@example(Sample([row[2:] for row in MELONS.rows], list(MELONS.labels)))
@example(Sample(GAPPY.rows, GAPPY.labels))
@example(Sample(MEASURED.rows, MEASURED.labels))
def test_id3_by_hand_gives_the_tree_that_grow_does(sample):
    by_hand = id3(list(zip(sample.rows, sample.labels, strict=True)), sample.columns)
    grown = mf.grow(sample.table(), mf.ID3())
    for a, b in zip(nodes(by_hand), nodes(grown), strict=True):
        assert (question(a), a.label, a.weight) == (question(b), b.label, close(b.weight))


def test_id3_by_hand_runs():
    printed = run_python("examples/id3_by_hand.py")
    assert printed.index("纹理") < printed.index("根蒂") < printed.index("色泽")


def test_the_watermelon_example_runs():
    printed = run_python("examples/watermelon.py")
    assert "纹理 0.381 ←" in printed
    assert mf.to_text(mf.grow(MELONS, mf.ID3())) in printed
    assert "a good melon? 是" in printed
    assert f"with chance {9 / 17:.2f}" in printed
