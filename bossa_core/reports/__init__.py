"""Figures, tables, sentences and exports, all drawn from stored results."""
