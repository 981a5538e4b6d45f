"""Kernels as machine code.

Only this module and its cache import numba. They lean on private parts, so pyproject.toml bounds
numba's version.
"""

from collections.abc import Callable, Container
from contextlib import suppress
from functools import cache
from hashlib import sha256
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, compiler, types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, register_jitable, type_callable

from melon_fp.arrays import prefetch
from melon_fp.collector import uncollected
from melon_fp.compile_cache import Cache
from melon_fp.progress import saying

F = TypeVar("F", bound=Callable[..., object])

# This imports the rest of numba, while the importer still holds Ctrl-C back.
cast(Any, cpu_target).target_context.refresh()


def jit(kernel: F, marked: Container[object], allocates: bool) -> F:
    """Return a kernel that compiles on its first call, with the `marked` helpers that it calls."""
    functions = [cast(FunctionType, kernel)]
    for caller in functions:
        callees = [each for each in _globals_of(caller) if isinstance(each, FunctionType)]
        functions += [each for each in callees if each in marked and each not in functions]
    for helper in functions[1:]:
        _register(helper)
    # numba names a cache after the function, and sees edits only to that function's own file.
    digest = sha256(repr([allocates, *map(_meaning, functions)]).encode()).hexdigest()
    renamed = FunctionType(functions[0].__code__, functions[0].__globals__)
    renamed.__qualname__ = f"{kernel.__name__}_{digest[:16]}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    compiled = cast(Any, numba).njit(**options, pipeline_class=_KernelCompiler)(renamed)
    with suppress(Exception):  # Where no folder can hold a cache, every process compiles.
        compiled._cache = cast(Any, Cache)(renamed)
    return cast(F, compiled)


def is_cached(kernel: object) -> bool:
    """Say whether an earlier process has left machine code for what `jit` returned."""
    with suppress(Exception):
        return bool(cast(Any, kernel)._cache._cache_file._load_index())
    return False


def _globals_of(function: FunctionType) -> list[object]:
    return [function.__globals__.get(name) for name in function.__code__.co_names]


def _meaning(function: FunctionType) -> object:
    """Return all that a function compiles from. It reads no file, since a frozen app has none."""
    code = function.__code__
    constants = [
        each if isinstance(each, int | float | tuple) else getattr(each, "_fields", None)
        for each in _globals_of(function)
    ]
    return code.co_code, code.co_consts, code.co_names, code.co_varnames, constants


@cache
def _register(helper: FunctionType) -> None:
    # Without numba's runtime, passing arrays costs no reference counting.
    options = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
    cast(Any, register_jitable)(**options, pipeline_class=_HelperCompiler)(helper)


def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> object:
    kind, (cells, *index) = signature.args[0], arguments
    array = context.make_array(kind)(context, builder, cells)
    cell = cast(Any, cgutils).get_item_pointer(context, builder, kind, array, index)
    # To read, to keep near, and as data.
    values = [builder.bitcast(cell, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]
    form = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch", [values[0].type], form), values)
    return context.get_dummy_value()


cast(Any, type_callable)(prefetch)(lambda _: lambda cells, row, column: types.none)
cast(Any, lower_builtin)(prefetch, types.Array, types.Integer, types.Integer)(_lower_prefetch)


class _KernelCompiler(compiler.Compiler):
    def compile_extra(self, func: FunctionType) -> object:
        with (
            saying("melon_fp is compiling, as it must once after installing"),
            uncollected(),
        ):
            return cast(Any, super()).compile_extra(func)


class _HelperCompiler(compiler.Compiler):
    def compile_extra(self, func: FunctionType) -> object:
        self.state.library = cast(Any, _ToInline)(self.state.targetctx.codegen(), func.__name__)
        return cast(Any, super()).compile_extra(func)


class _ToInline(codegen.JITCodeLibrary):
    """A helper's code. It is optimised and made machine code only as a part of each kernel."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        cast(Any, self)._get_module_for_linking()  # This keeps a copy for the kernels.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits no code for these.
        cast(Any, super())._finalize_final_module()
