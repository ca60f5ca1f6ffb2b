"""BOSSA Lab: compare image classifiers built on visual words."""
