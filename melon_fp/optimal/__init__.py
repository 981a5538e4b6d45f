"""Provably best small trees."""
