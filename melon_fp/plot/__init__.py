"""PNG pictures and matplotlib charts. They need the `plot` extra."""

from importlib.util import find_spec

from melon_fp.errors import MissingExtraError

if _absent := [name for name in ("matplotlib", "resvg_py") if find_spec(name) is None]:
    raise MissingExtraError(
        f"melon_fp.plot needs {' and '.join(_absent)}. Install the extra melon_fp[plot]."
    )

from melon_fp.errors import FontError
from melon_fp.plot.charts import importances, pre_and_post_pruning, pruning_path
from melon_fp.plot.png import to_png
from melon_fp.plot.ranks import critical_difference
from melon_fp.plot.regions import decision_regions

__all__ = [
    "FontError",
    "critical_difference",
    "decision_regions",
    "importances",
    "pre_and_post_pruning",
    "pruning_path",
    "to_png",
]
