"""Growing from parts that need not fit in memory together."""
