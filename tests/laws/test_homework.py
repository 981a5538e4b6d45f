"""Right solutions in three styles pass, and the mistakes that students make in them do not."""

from pathlib import Path

import pytest

from melon_fp import laws
from melon_fp.cli.submission import PARTS
from melon_fp.laws.checking import prepared

SOLUTIONS = Path(__file__).with_name("solutions")

SHARE = "sizes[branch] / sum(sizes.values())"
BELOW = """    for key, child in tree["children"].items():
        prune(child, *reaching(tree, key, rows, labels))
"""
HERE = """    if labels.count(tree["label"]) > right(tree, rows, labels):
        tree["children"] = {}
"""
GAPS, PRUNING = "gaps_are_shared_by_weight", "post_pruning_works_from_the_bottom_up"
NUMBERS = "numbers_split_at_the_best_midpoint"
MISTAKES = {
    "drops gaps": ("key is None or key == branch", "key == branch", GAPS),
    "loses weight": (SHARE, "sizes[branch] / sum(weights)", "missing_value_weight_is_conserved"),
    "shares equally": (SHARE, "1 / len(sizes)", GAPS),
    "shares by count": ("votes(keys, weights)", "votes(keys, [1] * len(keys))", GAPS),
    "gap as a category": ("if values[i] is not None]", "]", GAPS),
    "no rho": ("known_weight / sum(weights) * result", "result", GAPS),
    "rho by count": ("known_weight / sum(weights) *", "len(known) / len(weights) *", GAPS),
    "resets weights": ("weight * share", "share", GAPS),
    "unweighted vote": (
        "total = votes(labels, weights)",
        "total = votes(labels, [1] * len(labels))",
        GAPS,
    ),
    "unweighted cut": (
        "threshold(values, labels, weights) if",
        "threshold(values, labels) if",
        "numbers_with_gaps_are_shared_too",
    ),
    "lowest cut": ("range(len(points) - 1)", "range(1)", NUMBERS),
    "no midpoint": ("(points[i] + points[i + 1]) / 2", "points[i]", NUMBERS),
    "a cut of 0 is no cut": ("if is_number else None", "or None if is_number else None", NUMBERS),
    "sorts numbers as text": ("value is not None})", "value is not None}, key=str)", NUMBERS),
    "top down": (BELOW + HERE, HERE + BELOW, PRUNING),
    "only the root": (BELOW, "", PRUNING),
    "not routed": (
        "prune(child, *reaching(tree, key, rows, labels))",
        "prune(child, rows, labels)",
        PRUNING,
    ),
    "pre-pruning not routed": (
        "reaching(node, key, held, truths)",
        "held, truths",
        "pre_pruning_follows_the_book",
    ),
}


def checked(source, law=None, **options):
    module = {}
    exec(source, module)
    parts = {name: module[name] for name in PARTS if name in module}
    tried, examiner = prepared(criterion=module["CRITERION"], **parts, **options)
    return [examiner(each) for each in tried if law in (None, each)]


def mistaken(name):
    right, wrong, law = MISTAKES[name]
    source = (SOLUTIONS / "with_dicts.py").read_text(encoding="utf-8")
    assert source.count(right) == 1
    return source.replace(right, wrong), getattr(laws, law)


@pytest.mark.parametrize("path", sorted(SOLUTIONS.glob("*.py")), ids=lambda path: path.stem)
def test_a_right_solution_passes(path):
    assert all(checked(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_breaks_its_law_on_a_few_rows(name):
    source, law = mistaken(name)
    [result] = checked(source, law)
    assert result.status == "broken"
    assert len(result.case.rows) <= (15 if name == "rho by count" else 9)


def test_the_last_bit_of_a_midpoint_matters_only_when_asked():
    source = (SOLUTIONS / "with_dicts.py").read_text(encoding="utf-8")
    broken = [each.name for each in checked(source, rounding=True, examples=30) if not each]
    assert broken == ["a_threshold_parts_neighbouring_floats"]
