"""How many wrong solutions `laws.check` catches, how often it blames right ones, and how fast.

python benchmarks/mutants.py tests/laws/solutions

Each solution is mutated in every way below, one change at a time. A mutant is wrong if the default
check or a far longer one, on other and larger tables, finds a prediction that no valid tree makes,
a crash or a hang. The others are equivalent, or only break ties another way. It needs `fork`.
"""

import ast
import os
import resource
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any

from timing import print_table

from melon_fp import laws
from melon_fp.cli.submission import PARTS
from melon_fp.laws.checking import prepared
from melon_fp.laws.drawing import CATEGORIES, NUMBERS, tables

SWAPS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
DROPPED = ast.Assign | ast.AugAssign | ast.Expr | ast.If | ast.For | ast.Break | ast.Continue


def changed(node: ast.AST, names: list[str]) -> Iterator[ast.AST]:
    """Yield the node with another operator, bound or name, or dropped."""
    if isinstance(node, DROPPED):
        yield ast.Pass()
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        for operator in SWAPS.get(type(node.op), ()):
            (other := copy(node)).op = operator()
            yield other
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    if isinstance(node, ast.Compare):
        yield from (
            ast.Compare(node.left, [op()], node.comparators) for op in SWAPS[type(node.ops[0])]
        )
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if (
        isinstance(node, ast.Constant)
        and isinstance(node.value, int | float)
        and node.value is not True
    ):
        yield from (ast.Constant(node.value + step) for step in (1, -1))
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        if node.id in ("min", "max"):
            yield ast.Name("max" if node.id == "min" else "min", ast.Load())
        elif node.id in names and len(names) > 1:
            yield ast.Name(names[names.index(node.id) - 1], ast.Load())


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """Yield each mutant's description and source."""
    tree = ast.parse(source)
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        stored = (
            n.id
            for n in ast.walk(function)
            if isinstance(getattr(n, "ctx", 0), ast.Store) and isinstance(n, ast.Name)
        )
        names = list(dict.fromkeys([*(arg.arg for arg in function.args.args), *stored]))
        for node in ast.walk(function):
            for other in changed(node, names):
                was, now = (ast.unparse(each).split("\n")[0] for each in (node, other))
                mutant = deepcopy(tree, {id(node): other})
                yield f"line {getattr(node, 'lineno', 0)}: `{was}` to `{now}`", ast.unparse(mutant)


def parts_of(source: str) -> dict[str, Any]:
    module: dict[str, Any] = {"__name__": "solution"}
    exec(source, module)
    return {name: module[name] for name in PARTS if name in module} | {
        "criterion": module["CRITERION"]
    }


def fails(parts: dict[str, Any], chosen: list[laws.Law[...]], **options: Any) -> bool:
    """Try one law at a time, to stop at the first that fails."""
    tried, examiner = prepared(laws=chosen, shrink=False, timeout=1, **parts, **options)
    return not all(map(examiner, tried))


def longer() -> list[laws.Law[...]]:
    """Return the laws of the book's algorithm on larger tables that mix all that they allow."""
    mixed = {"widths": (2, 3, 4), "most_rows": 24}
    of_trees = {
        laws.splits_follow_the_criterion: tables(CATEGORIES, NUMBERS, **mixed),
        laws.gaps_are_shared_by_weight: tables(CATEGORIES, NUMBERS, gaps=True, **mixed),
        laws.post_pruning_follows_the_book: tables(CATEGORIES, NUMBERS, validated=True, **mixed),
        laws.pre_pruning_follows_the_book: tables(
            CATEGORIES, NUMBERS, gaps=True, validated=True, **mixed
        ),
    }
    return [laws.law(draw, effort=0.3)(law.test) for law, draw in of_trees.items()]


def verdict(source: str) -> int:
    """Return 0 if the default check catches it, 1 if only the longer one does, and else 2."""
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    parts = parts_of(source)
    if fails(parts, list(laws.ALL)):
        return 0
    return 1 if fails(parts, [*longer(), *laws.ALL], seed=1000, examples=400) else 2


def timed(work: Callable[[], object]) -> tuple[object, float]:
    start = process_time()
    return work(), process_time() - start


if __name__ == "__main__":
    command = ArgumentParser(description=__doc__)
    command.add_argument("folder", type=Path)
    command.add_argument("--seeds", type=int, default=20)
    command.add_argument("--every", type=int, default=1, help="try only every nth mutant")
    options, rows, missed = command.parse_args(), [], []
    for path in sorted(options.folder.glob("[!_]*.py")):
        source = path.read_text(encoding="utf-8")
        runs = [timed(lambda: laws.check(seed=s, **parts_of(source))) for s in range(options.seeds)]  # noqa: B023
        names, sources = zip(*list(dict(mutants(source)).items())[:: options.every], strict=True)
        with get_context("fork").Pool(os.cpu_count(), maxtasksperchild=20) as pool:
            verdicts = pool.map(verdict, sources, chunksize=1)
        missed += [
            (path.name, name) for name, found in zip(names, verdicts, strict=True) if found == 1
        ]
        caught, wrong = verdicts.count(0), len(verdicts) - verdicts.count(2)
        alarms, seconds = sum(not held for held, _ in runs), sum(t for _, t in runs) / len(runs)
        rows.append(
            (
                path.name,
                str(len(verdicts)),
                str(wrong),
                f"{caught} ({caught / wrong:.1%})",
                str(alarms),
                f"{seconds:.2f} s",
            )
        )
    header = "Solution", "Mutants", "Wrong", "Caught", "False alarms", "CPU time of a check"
    print_table("Mutation test", header, rows)
    print_table("Missed", ("Solution", "Mutant"), missed)
