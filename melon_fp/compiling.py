"""Kernels as machine code, kept in a disk cache that can neither stop a job nor change a result.

This is the only module that imports numba. It leans on private parts, so pyproject.toml bounds
numba's version.
"""

import pickle
from collections.abc import Callable, Container
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, serialize
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from melon_fp.collector import uncollected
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
        compiled._cache = cast(Any, _Cache)(renamed)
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
    options = {"_nrt": False, "error_model": "numpy", "forceinline": True}
    cast(Any, register_jitable)(**options, pipeline_class=_HelperCompiler)(helper)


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


def _even_if_read_only(locator: Any) -> Any:
    """Let a place serve where it has a kernel's code. In an image, it is often read-only."""

    class Lenient(locator):  # type: ignore[misc]
        def __init__(self, py_func: FunctionType, py_file: str) -> None:
            super().__init__(py_func, py_file)
            self._index_files = f"*.{py_func.__qualname__}-*.nbi"

        def ensure_cache_path(self) -> None:
            if not any(Path(self.get_cache_path()).glob(self._index_files)):
                super().ensure_cache_path()

    return Lenient


class _Checksummed(caching.CompileResultCacheImpl):
    _locator_classes = list(map(_even_if_read_only, caching.CacheImpl._locator_classes))  # noqa: RUF012

    def reduce(self, cres: Any) -> tuple[bytes, bytes]:
        data = cast(Any, serialize).dumps(cres._reduce())
        return sha256(data).digest(), data

    def rebuild(self, target_context: object, payload: tuple[bytes, bytes]) -> object:
        checksum, data = payload
        if sha256(data).digest() != checksum:
            raise ValueError("The cached code is damaged.")
        return cast(Any, super()).rebuild(target_context, pickle.loads(data))


class _Cache(caching.FunctionCache):
    """Takes whatever goes wrong with the files for a miss."""

    _impl_class = _Checksummed

    def load_overload(self, sig: tuple[object, ...], target_context: object) -> object:
        try:
            found = cast(Any, super()).load_overload(sig, target_context)
        except Exception:
            with suppress(Exception):  # A damaged index would also stop every later save.
                cast(Any, self).flush()
            return None
        # Two processes that save at once may put one's code under the other's signature.
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(Exception):
            cast(Any, super()).save_overload(sig, data)
