"""Transforms from a tree to a tree. Each shares with its input the subtrees it leaves alone."""
