"""The part of tqdm that we use. It ships no types of its own."""

from collections.abc import Iterable, Iterator
from typing import Generic, Self, TypeVar

_T = TypeVar("_T")

class tqdm(Generic[_T]):  # noqa: N801
    def __init__(
        self,
        iterable: Iterable[_T] = ...,
        desc: str = ...,
        total: int = ...,
        *,
        initial: int = ...,
        delay: float = ...,
        bar_format: str = ...,
        leave: bool,
        file: object,
    ) -> None: ...
    def __iter__(self) -> Iterator[_T]: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *details: object) -> None: ...
