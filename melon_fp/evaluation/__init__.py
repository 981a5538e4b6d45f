"""Measuring, tuning and comparing learners. A learner is a function from a table to a model."""
