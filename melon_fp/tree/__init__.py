"""The three kinds of node, their traversals, and prediction."""
