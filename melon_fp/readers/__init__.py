"""Rows, frames and files, read into tables."""
