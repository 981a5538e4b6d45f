"""Section 4.5 of the watermelon book: boundaries along the axes, and boundaries at a slant.

It needs melon_fp[plot].
"""

import argparse
from collections.abc import Sequence

from matplotlib.figure import Figure

import melon_fp as mf
from melon_fp import plot


def half_plane() -> mf.Table[str]:
    points = [(x / 10, y / 10) for x in range(15) for y in range(15)]
    sides = ["above" if y > 0.72 * x + 0.205 else "below" for x, y in points]
    return mf.table(points, sides, columns=["x", "y"])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", default="boundaries.png", help="the file to write")
    picture = parser.parse_args(arguments).picture
    tables = mf.datasets.watermelon("3.0-alpha", language="en"), half_plane()
    figure = Figure((11, 8), layout="constrained")
    for table, pair in zip(tables, figure.subplots(2, 2), strict=True):
        for recipe, ax in zip((mf.ID3(), mf.Oblique()), pair, strict=True):
            tree = mf.grow(table, recipe)
            title = f"{recipe}: {len(mf.leaves(tree))} leaves"
            plot.decision_regions(tree, table, ax=ax).set_title(title)
            print(title)
    figure.savefig(picture)


if __name__ == "__main__":
    main()
