"""Write `reference.md` from the signatures and docstrings: `python docs/make_reference.py`."""

import ast
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import attrs

import melon_fp as mf

PAGE = Path(__file__).with_name("reference.md")
HEADING = """\
# API reference

Every public function and type, with `import melon_fp as mf`. `help(mf.grow)` gives the types and an
example. The single laws are on [their own page](laws.md).
`python docs/make_reference.py` writes this page from the source.
"""
SUBMODULES = {
    "datasets": "data.md",
    "laws": "laws.md",
    "strategies": "laws.md",
    "plot": "drawing.md",
    "sklearn": "sklearn.md",
}
PAGES = {
    "Data": "data.md",
    "Trees": "trees.md",
    "The best tree": "fit.md",
    "The optimal tree": "optimal.md",
    "Growing": "growing.md",
    "Folding": "folding.md",
    "Ensembles": "ensembles.md",
    "Predicting": "trees.md#predicting",
    "Pruning": "pruning.md",
    "Evaluating": "evaluating.md",
    "Editing": "pruning.md#editing",
    "Reading": "reading.md",
    "Reviewing": "reviewing.md",
    "Drawing": "drawing.md",
    "Exporting": "exporting.md",
    "Saving": "saving.md",
    "Pipelines": "pipelines.md",
    "Errors": "pipelines.md#errors",
}
# Type aliases have no docstring.
ALIASES = {
    "Row": "One row: a tuple, list or array by position, or a mapping or record by name.",
    "Rows": "Many rows: an iterable of rows, a 2-D array, a frame or a table.",
    "Tree": "A `Leaf`, `Split` or `ThresholdSplit` with labels of one type.",
    "Model": "A tree or an ensemble.",
    "Learner": "A recipe, or a function from a table to a model.",
    "Metric": "A function from a model and a table to a score.",
}


def groups() -> Iterator[tuple[str, list[str]]]:
    """Yield the public names under the comments that group them in `__all__`."""
    listing = Path(mf.__file__).read_text("utf-8").partition("__all__ = ")[2]
    for group in listing.split("# ")[1:]:
        yield group.partition("\n")[0], re.findall(r'"(\w+)"', group)


def call(function: object) -> str:
    """Write a function's parameters and defaults, without their types."""
    [definition] = ast.parse(inspect.getsource(function)).body
    for parameter in ast.walk(definition.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None

    def value(constant: re.Match[str]) -> str:
        return f"={function.__globals__[constant[1]]!r}"

    return re.sub(r"=(_[A-Z_]+)\b", value, ast.unparse(definition.args))


def members(kind: type) -> list[str]:
    """Return the public fields, properties and methods that a class adds."""
    public = [base for base in kind.__bases__ if base.__name__ in mf.__all__]
    inherited = {name for base in public for name in dir(base)}
    fields = [field.name for field in attrs.fields(kind)] if attrs.has(kind) else []
    names = dict.fromkeys([*fields, *vars(kind)])
    hidden = re.compile(r"_.*|set_\w+_request").fullmatch  # scikit-learn adds the latter.
    return [name for name in names if not hidden(name) and name not in inherited]


def is_listed(name: str, value: object) -> bool:
    return name in ALIASES or inspect.isfunction(value) or inspect.isclass(value)


def entry(name: str, value: object) -> str:
    if name in ALIASES:
        return f"- **`{name}`**: {ALIASES[name]}"
    summary = " ".join(inspect.getdoc(value).partition("\n\n")[0].split())
    if inspect.isfunction(value):
        return f"- **`{name}`**`({call(inspect.unwrap(value))})`: {summary}"
    held = members(value) if inspect.isclass(value) else []
    return f"- **`{name}`**: {summary}" + (f" Has `{'`, `'.join(held)}`." if held else "")


def reference() -> str:
    sections = [(title, PAGES[title], mf, names) for title, names in groups()]
    for name, page in SUBMODULES.items():
        module = import_module(f"melon_fp.{name}")
        sections.append((f"`melon_fp.{name}`", page, module, module.__all__))
    lines = [HEADING]
    for title, page, module, names in sections:
        lines += [f"## [{title}]({page})", ""]
        values = {name: getattr(module, name) for name in names if name not in SUBMODULES}
        lines += [entry(name, value) for name, value in values.items() if is_listed(name, value)]
        lines += [""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
