"""A table seen through a tree's leaves, as a value that prints."""

from collections.abc import Hashable

from attrs import frozen

from melon_fp.checks import FLAG
from melon_fp.data.mismatch import Unseen
from melon_fp.data.schema import Y, Y_co
from melon_fp.data.table import Table
from melon_fp.display import as_printed
from melon_fp.report.wording import Language
from melon_fp.review.scores import scored
from melon_fp.review.segment_figures import Findings
from melon_fp.review.segment_figures import Segment as Segment
from melon_fp.review.segment_text import as_page, as_plain
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.positive import chosen_positive

_MOST_SHOWN = 100


@frozen(eq=False, repr=False)
class Segments(Findings[Y_co]):
    """A segment for each of `leaves(tree)`, then one for each split at which some rows stop.

    It prints from the highest prediction down. The figures for the whole are of each row's own
    prediction, as the metrics are.
    """

    def to_text(self, *, language: Language | None = None) -> str:
        """Return what `print` shows. The language is that of the tree's names unless given."""
        return as_plain(self, language)

    def to_html(self, *, language: Language | None = None) -> str:
        """Return the same as a fragment of HTML."""
        return as_page(self, language)

    def __repr__(self) -> str:
        return f"<Segments: {len(self):,} of {self.rows:,.0f} rows, positive={self.positive!r}>"

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return as_page(self, None, _MOST_SHOWN)

    _repr_pretty_ = as_printed


def segments(
    tree: Tree[Y],
    table: Table[object],
    later: Table[object] | None = None,
    *,
    positive: Hashable = None,
    weights_are_counts: bool = False,
    unseen: Unseen = "auto",
) -> Segments[Y]:
    """Return what a table shows at each leaf, and how a `later` table differs.

    A row that a gap shares among leaves counts by its fractions. Weights are taken as a sample's,
    so their scale narrows no interval, unless `weights_are_counts`.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, test = datasets.watermelon_split()
    >>> found = segments(grow(train, ID3(max_depth=1)), test)
    >>> found.positive, [each.rows for each in found], round(found.auc, 3)
    ('是', [3.0, 2.0, 2.0], 0.792)
    """
    FLAG.check(weights_are_counts=weights_are_counts)
    classes = (packed := pack(tree)).schema.classes
    chosen = chosen_positive(positive, classes, packed.purpose, packed.statistics.counts.row(0))
    options = classes.index(chosen) if classes else 0, bool(weights_are_counts), unseen
    first = scored(packed, table, *options)
    return Segments(tree, chosen, first, None if later is None else scored(packed, later, *options))
