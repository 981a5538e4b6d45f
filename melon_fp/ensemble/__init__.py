"""Forests and boosting: many trees from the one grower."""
