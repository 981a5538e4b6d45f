"""`python -m melon_fp` is the `melon` command."""

from melon_fp.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
