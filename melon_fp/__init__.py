"""Immutable, strictly typed decision trees."""
