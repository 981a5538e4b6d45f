"""ID3 on nested dicts. The first of equals wins, and a tie in pruning keeps the tree as it is."""

import math

CRITERION = "entropy"


def votes(labels, weights):
    total = {}
    for label, weight in zip(labels, weights, strict=True):
        total[label] = total.get(label, 0) + weight
    return total


def entropy(labels, weights=None):
    counts = votes(labels, weights or [1] * len(labels)).values()
    result = 0.0
    for count in counts:
        p = count / sum(counts)
        result -= p * math.log2(p)
    return result


def gain(values, labels, weights=None):
    weights = weights or [1] * len(labels)
    known = [i for i in range(len(values)) if values[i] is not None]
    known_weight = sum(weights[i] for i in known)
    result = entropy([labels[i] for i in known], [weights[i] for i in known])
    for value in {values[i] for i in known}:
        part = [i for i in known if values[i] == value]
        part_weights = [weights[i] for i in part]
        result -= (
            sum(part_weights) / known_weight * entropy([labels[i] for i in part], part_weights)
        )
    return known_weight / sum(weights) * result


def side(value, cut):
    if value is None or cut is None:
        return value
    return value <= cut


def threshold(values, labels, weights=None):
    points = sorted({value for value in values if value is not None})
    best, best_gain = None, -1
    for i in range(len(points) - 1):
        cut = (points[i] + points[i + 1]) / 2
        score = gain([side(value, cut) for value in values], labels, weights)
        if score > best_gain:
            best, best_gain = cut, score
    return best


def partition_rows(rows, labels, weights, column, cut=None):
    keys = [side(row[column], cut) for row in rows]
    sizes = votes(keys, weights)
    sizes.pop(None, 0)
    parts = {key: ([], [], []) for key in sizes}
    for row, label, weight, key in zip(rows, labels, weights, keys, strict=True):
        for branch, (its_rows, its_labels, its_weights) in parts.items():
            if key is None or key == branch:
                its_rows.append(row)
                its_labels.append(label)
                share = sizes[branch] / sum(sizes.values()) if key is None else 1
                its_weights.append(weight * share)
    return parts


def majority(labels, weights):
    total = votes(labels, weights)
    return max(total, key=total.get)


def best_split(rows, labels, weights):
    best, best_gain = None, -1
    for column in range(len(rows[0])):
        values = [row[column] for row in rows]
        if len(set(values) - {None}) < 2:
            continue
        is_number = any(isinstance(value, float) for value in values)
        cut = threshold(values, labels, weights) if is_number else None
        score = gain([side(value, cut) for value in values], labels, weights)
        if score > best_gain:
            best, best_gain = (column, cut), score
    return best


def grow(rows, labels, weights=None):
    weights = weights or [1.0] * len(rows)
    node = {"label": majority(labels, weights), "children": {}}
    split = best_split(rows, labels, weights) if len(set(labels)) > 1 else None
    if split is None:
        return node
    node["column"], node["cut"] = split
    for key, part in partition_rows(rows, labels, weights, *split).items():
        node["children"][key] = grow(*part)
    return node


def predict(tree, row):
    while tree["children"]:
        key = side(row[tree["column"]], tree["cut"])
        if key not in tree["children"]:
            break
        tree = tree["children"][key]
    return tree["label"]


def right(tree, rows, labels):
    return sum(predict(tree, row) == label for row, label in zip(rows, labels, strict=True))


def reaching(tree, key, rows, labels):
    kept = [i for i, row in enumerate(rows) if side(row[tree["column"]], tree["cut"]) == key]
    return [rows[i] for i in kept], [labels[i] for i in kept]


def prune(tree, rows, labels):
    for key, child in tree["children"].items():
        prune(child, *reaching(tree, key, rows, labels))
    if labels.count(tree["label"]) > right(tree, rows, labels):
        tree["children"] = {}
    return tree


def pre_prune(rows, labels, held, truths, weights=None):
    weights = weights or [1.0] * len(rows)
    leaf = {"label": majority(labels, weights), "children": {}}
    split = best_split(rows, labels, weights)
    if len(set(labels)) == 1 or split is None:
        return leaf
    parts = partition_rows(rows, labels, weights, *split)
    node = {"label": leaf["label"], "column": split[0], "cut": split[1], "children": {}}
    for key, (_, its_labels, its_weights) in parts.items():
        node["children"][key] = {"label": majority(its_labels, its_weights), "children": {}}
    if right(node, held, truths) <= right(leaf, held, truths):
        return leaf
    for key, (its_rows, its_labels, its_weights) in parts.items():
        below = reaching(node, key, held, truths)
        node["children"][key] = pre_prune(its_rows, its_labels, *below, its_weights)
    return node
