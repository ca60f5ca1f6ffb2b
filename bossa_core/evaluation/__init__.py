"""Splits, kernels, the classifier, metrics and statistics."""
