"""Splits, metrics, and the intervals of their differences."""
