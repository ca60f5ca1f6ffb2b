"""Stored results and sweeps: their records, their files and the migrations of older formats."""
