"""Trained models: made from any configuration, kept as one file, and used to classify and search."""
