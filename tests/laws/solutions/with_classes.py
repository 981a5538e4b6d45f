"""C4.5 as figure 4.2 has it, with a set of attributes and a branch for every value.

The last of equals wins. A tie splits in pre-pruning, and cuts in post-pruning.
"""

from collections import Counter, namedtuple
from itertools import pairwise
from math import log

CRITERION = "c45"
Item = namedtuple("Item", "x y w")


class Node:
    def __init__(self, label):
        self.label = label
        self.attribute = self.point = None
        self.branches = {}

    def key(self, x):
        value = x[self.attribute]
        if self.point is None or value is None:
            return value
        return "low" if value < self.point else "high"


def mass(items):
    return sum(item.w for item in items)


def classes(items):
    counts = Counter()
    for item in items:
        counts[item.y] += item.w
    return counts


def information(amounts):
    total = sum(amounts)
    return -sum(a / total * log(a / total, 2) for a in amounts if a > 0)


def commonest(items):
    return sorted(classes(items).items(), key=lambda pair: pair[1])[-1][0]


def groups(items, node):
    found = {}
    for item in items:
        found.setdefault(node.key(item.x), []).append(item)
    return found, found.pop(None, [])


def scores(items, node):
    parts, gaps = groups(items, node)
    known = [item for part in parts.values() for item in part]
    rest = sum(mass(p) / mass(known) * information(classes(p).values()) for p in parts.values())
    gain = mass(known) / mass(items) * (information(classes(known).values()) - rest)
    spread = information([mass(part) for part in parts.values()] + [mass(gaps)])
    return gain, gain / spread


def offer(items, attribute, label):
    values = sorted({item.x[attribute] for item in items if item.x[attribute] is not None})
    if len(values) <= 1:
        return None
    points = [None]
    if type(values[0]) is float:
        points = [0.5 * (a + b) for a, b in pairwise(values)]
    best = None
    for point in points:
        node = Node(label)
        node.attribute, node.point = attribute, point
        gain, ratio = scores(items, node)
        if best is None or gain >= best[0]:
            best = gain, ratio, node
    return best


def generate(items, attributes, domains, held=None):
    label = commonest(items)
    offers = [offer(items, attribute, label) for attribute in sorted(attributes)]
    offers = [each for each in offers if each]
    if len(classes(items)) == 1 or not offers:
        return Node(label)
    mean = sum(each[0] for each in offers) / len(offers)
    offers = [each for each in offers if each[0] >= mean - 1e-12]
    node = max(reversed(offers), key=lambda each: each[1])[2]
    parts, gaps = groups(items, node)
    known = mass(items) - mass(gaps)
    for key, part in parts.items():
        ratio = mass(part) / known
        parts[key] = part + [Item(gap.x, gap.y, gap.w * ratio) for gap in gaps]
    keys = ["low", "high"]
    if node.point is None:
        keys = domains[node.attribute]
        attributes = attributes - {node.attribute}
    for key in keys:
        node.branches[key] = Node(commonest(parts[key]) if key in parts else label)
    if held is not None and errors(node, held) > errors(Node(label), held):
        return Node(label)
    for key, part in parts.items():
        below = None if held is None else groups(held, node)[0].get(key, [])
        node.branches[key] = generate(part, attributes, domains, below)
    return node


def items_of(rows, labels):
    return [Item(x, y, 1) for x, y in zip(rows, labels, strict=True)]


def grow(rows, labels, held=None):
    domains = [set(column) - {None} for column in zip(*rows, strict=True)]
    return generate(items_of(rows, labels), set(range(len(domains))), domains, held)


def pre_prune(rows, labels, held_rows, held_labels):
    return grow(rows, labels, items_of(held_rows, held_labels))


def predict(node, row):
    if node.attribute is None:
        return node.label
    return predict(node.branches[node.key(row)], row)


def errors(node, items):
    return len([item for item in items if predict(node, item.x) != item.y])


def cut_back(node, items):
    if not node.branches:
        return node
    parts, _ = groups(items, node)
    for key in node.branches:
        node.branches[key] = cut_back(node.branches[key], parts.get(key, []))
    leaf = Node(node.label)
    return leaf if errors(leaf, items) <= errors(node, items) else node


def prune(tree, rows, labels):
    return cut_back(tree, items_of(rows, labels))
