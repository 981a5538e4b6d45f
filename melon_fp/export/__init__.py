"""Trees as SQL and as Python."""
