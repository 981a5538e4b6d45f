"""Small noisy tables with numbers, categories and, if asked, gaps and weights."""

import numpy as np

import melon_fp as mf


def noisy(size=90, *, classes=2, gaps=0.0, weighted=False, seed=0):
    """Return a table whose labels follow two of its three columns. No classes means regression."""
    random = np.random.default_rng(seed)
    numbers, kinds = random.normal(size=(size, 2)).round(1), random.geometric(0.4, size)
    signal = numbers[:, 0] + kinds % 2 + random.normal(0, 0.7, size)
    rows = [
        [None if random.random() < gaps else cell for cell in (a, b, f"kind {kind}")]
        for (a, b), kind in zip(numbers.tolist(), kinds, strict=True)
    ]
    weights = random.uniform(0.5, 3, size) if weighted else None
    if not classes:
        return mf.table(rows, signal, weights=weights, task="regression")
    edges = np.quantile(signal, np.linspace(0, 1, classes + 1)[1:-1] ** 0.7)
    return mf.table(rows, ["abcd"[i] for i in edges.searchsorted(signal)], weights=weights)
