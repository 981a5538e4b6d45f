"""Write `reference.md` from the signatures: `python docs/make_reference.py`."""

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

Every public name, with `import melon_fp as mf`: functions with their defaults, and classes with
their fields and methods. Each heading links to its page, and `help(mf.grow)` gives the meaning and
the types. `python docs/make_reference.py` writes this page.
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
ALIASES = {"Row", "Rows", "Tree", "Model", "Learner", "Metric"}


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
        default = function.__globals__[constant[1]]
        return (
            f"={default!r}" if isinstance(default, str | int | float | mf.Recipe) else constant[0]
        )

    return re.sub(r"=([A-Z_]+)\b(?!\()", value, ast.unparse(definition.args))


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
    if inspect.isfunction(value):
        return f"{name}({call(inspect.unwrap(value))})"
    held = [] if name in ALIASES else members(value)
    return f"{name}: {', '.join(held)}" if held else name


def reference() -> str:
    sections = [(title, PAGES[title], mf, names) for title, names in groups()]
    for name, page in SUBMODULES.items():
        module = import_module(f"melon_fp.{name}")
        sections.append((f"`melon_fp.{name}`", page, module, module.__all__))
    lines = [HEADING]
    for title, page, module, names in sections:
        lines += [f"## [{title}]({page})", "", "```text"]
        values = {name: getattr(module, name) for name in names if name not in SUBMODULES}
        lines += [entry(name, value) for name, value in values.items() if is_listed(name, value)]
        lines += ["```", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
