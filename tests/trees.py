"""Ways to look at a tree in a test, through its public fields alone."""

import pytest

import melon_fp as mf


def nodes(tree):
    """Yield every node, parents first."""
    stack = [tree]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(node.children))


def splits(tree):
    return [node for node in nodes(tree) if node.children]


def outline(tree):
    """Return a tree as (feature, {branch: subtree}); a star marks a leaf that no row reached."""
    match tree:
        case mf.Leaf(label):
            return label if tree.weight else f"{label}*"
        case mf.Split(feature, groups, _):
            branches = ["|".join(map(str, group)) for group in groups]
        case mf.ThresholdSplit(feature, threshold, _):
            branches = [f"≤{threshold:g}", f">{threshold:g}"]
    return feature, dict(zip(branches, map(outline, tree.children), strict=True))


def question(node):
    """Return what a node asks of a row: nothing, for a leaf."""
    return tuple(getattr(node, field, None) for field in ("feature", "threshold", "groups"))


def close(expected):
    """Compare numbers up to rounding, and text labels exactly."""
    first = expected[0] if isinstance(expected, list) and expected else expected
    return expected if isinstance(first, str) else pytest.approx(expected, rel=1e-9, abs=1e-9)


def assert_alike(one, other):
    """Check that two trees differ by no more than rounding in their weights."""
    assert list(map(question, nodes(one))) == list(map(question, nodes(other)))
    for a, b in zip(nodes(one), nodes(other), strict=True):
        assert a.label == close(b.label)
        assert a.weight == close(b.weight)
        assert dict(a.distribution) == close(dict(b.distribution))
        assert getattr(a, "shares", ()) == close(getattr(b, "shares", ()))
