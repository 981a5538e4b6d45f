"""Optional dependencies."""

from importlib.util import find_spec

from melon_fp.errors import MissingExtraError


def check_extra(extra: str, *modules: str) -> None:
    """Say how to install an extra if one of its modules is absent."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}, from the extra melon_fp[{extra}]. "
                f'In a clone of melon_fp, run: pip install ".[{extra}]"',
                name=module,
            )
