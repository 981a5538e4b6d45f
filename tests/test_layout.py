"""Imports run one way, down the table in docs/architecture.md."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "melon_fp"


def layers():
    """Return the place of each part of the package in the table, from the top."""
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("| Part |")[2]
    cells = re.findall(r"^\| (`.*?) \|", table.partition("\n\n")[0], re.MULTILINE)
    parts = [part for cell in cells for part in re.findall(r"`(\w+)", cell)]
    return {part: place for place, part in enumerate(parts)}


def imports(node):
    """Yield the modules of ours that code imports, but for the notebook's one display hook."""
    match node:
        case ast.FunctionDef(name="shown_by"):
            return
        case ast.Import(names):
            yield from (each.name for each in names if each.name.startswith("melon_fp"))
        case ast.ImportFrom(module, names) if module.startswith("melon_fp"):
            for each in names:
                yield f"{module}.{each.name}" if f"{module}.{each.name}" in FILES else module
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
}
GRAPH = {name: set(imports(ast.parse(file.read_text("utf-8")))) for name, file in FILES.items()}


def part_of(module):
    return [*module.split("."), "__init__"][1]


def test_the_table_lists_every_part():
    assert set(layers()) == set(map(part_of, FILES))


def test_no_part_imports_one_above_it():
    place = layers()
    upward = [
        (module, used)
        for module in GRAPH
        for used in GRAPH[module]
        if place[part_of(used)] < place[part_of(module)]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(FILES)
