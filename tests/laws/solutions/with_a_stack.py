"""The Gini index without recursion, on a flat list of nodes. Ties between splits go by lot.

The least class wins a tied vote, and pruning judges the accuracy of the whole tree.
"""

import random

CRITERION = "gini"


def gini(labels):
    return impurity(labels, dict.fromkeys(range(len(labels)), 1.0))


def tally(labels, members):
    return {c: sum(w for i, w in members.items() if labels[i] == c) for c in sorted(set(labels))}


def impurity(labels, members):
    total = sum(members.values())
    return 1 - sum((w / total) ** 2 for w in tally(labels, members).values())


def vote(labels, members):
    counts = tally(labels, members)
    return min(c for c in counts if counts[c] == max(counts.values()))


def answer(question, row):
    column, cut = question
    return row[column] if cut is None else int(row[column] > cut)


def questions(rows, members):
    for column in range(len(rows[0])):
        values = sorted({rows[i][column] for i in members} - {None})
        if len(values) > 1 and isinstance(values[0], str):
            yield column, None
        else:
            for k in range(1, len(values)):
                yield column, values[k - 1] + (values[k] - values[k - 1]) / 2


def deal(rows, members, question):
    known = {i: w for i, w in members.items() if rows[i][question[0]] is not None}
    parts = {}
    for i, w in known.items():
        parts.setdefault(answer(question, rows[i]), {})[i] = w
    return known, parts


def decrease(rows, labels, members, question):
    known, parts = deal(rows, members, question)
    after = sum(sum(part.values()) * impurity(labels, part) for part in parts.values())
    return sum(known.values()) * impurity(labels, known) - after


def build(rows, labels, weights, accepts):
    everyone = dict(enumerate(weights))
    nodes = [[vote(labels, everyone), None, {}]]
    stack = [(0, everyone)]
    lot = random.Random(len(rows))
    while stack:
        at, members = stack.pop()
        options = list(questions(rows, members))
        if len({labels[i] for i in members}) == 1 or len(options) == 0:
            continue
        lot.shuffle(options)
        question = max(options, key=lambda q: decrease(rows, labels, members, q))
        known, parts = deal(rows, members, question)
        before, waiting = [list(node) for node in nodes], []
        nodes[at] = [nodes[at][0], question, {}]
        for key, part in parts.items():
            share = sum(part.values()) / sum(known.values())
            part.update({i: w * share for i, w in members.items() if i not in known})
            nodes[at][2][key] = len(nodes)
            waiting.append((len(nodes), part))
            nodes.append([vote(labels, part), None, {}])
        if accepts(before, nodes):
            stack.extend(waiting)
        else:
            nodes = before
    return nodes


def grow(rows, labels, weights):
    return build(rows, labels, weights, lambda before, after: True)


def predict(nodes, row):
    label, question, children = nodes[0]
    while question is not None and answer(question, row) in children:
        label, question, children = nodes[children[answer(question, row)]]
    return label


def accuracy(nodes, rows, labels):
    hits = 0
    for i in range(len(rows)):
        if predict(nodes, rows[i]) == labels[i]:
            hits += 1
    return hits / len(rows)


def pre_prune(rows, labels, held, truths):
    def helps(before, after):
        return accuracy(after, held, truths) > accuracy(before, held, truths)

    return build(rows, labels, [1.0] * len(rows), helps)


def prune(nodes, rows, labels):
    best = accuracy(nodes, rows, labels)
    for at in reversed(range(len(nodes))):
        trial = list(nodes)
        trial[at] = [nodes[at][0], None, {}]
        score = accuracy(trial, rows, labels)
        if score > best:
            nodes, best = trial, score
    return nodes
