"""PNG pictures and matplotlib charts. They need the `plot` extra."""

from melon_fp.checks import check_extra

check_extra("plot", "matplotlib", "resvg_py")

from melon_fp.errors import FontError
from melon_fp.plot.charts import importances, pre_and_post_pruning, pruning_path
from melon_fp.plot.curves import calibration, gains, roc
from melon_fp.plot.png import to_png
from melon_fp.plot.ranks import critical_difference
from melon_fp.plot.regions import decision_regions

__all__ = [
    "FontError",
    "calibration",
    "critical_difference",
    "decision_regions",
    "gains",
    "importances",
    "pre_and_post_pruning",
    "pruning_path",
    "roc",
    "to_png",
]
