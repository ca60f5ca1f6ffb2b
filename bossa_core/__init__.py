"""BOSSA Lab: compare image classifiers built on visual words."""

__version__ = "0.1.0"
