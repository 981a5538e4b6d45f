"""The `melon` command: flags in, library calls, files and text out."""
