"""Recipes, impurity, the split search and the grower."""
