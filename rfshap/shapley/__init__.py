"""Shapley values and what else follows from a table of coalition scores."""
