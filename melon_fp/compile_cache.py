"""A disk cache of machine code that can neither stop a job nor change a result."""

import pickle
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from numba.core import caching, serialize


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


class Cache(caching.FunctionCache):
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
