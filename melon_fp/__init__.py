"""Immutable, strictly typed decision trees."""

from lazy_loader import attach_stub as _attach_stub

# `__init__.pyi` lists the public names. Each is imported on first use, so a script starts quickly.
__getattr__, __dir__, __all__ = _attach_stub(__name__, __file__)
