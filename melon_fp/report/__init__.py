"""Folds that turn a tree into something to read."""
