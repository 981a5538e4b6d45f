"""Schemas, tables and their readers."""
