"""Vocabularies and poolings: local descriptors in, one signature per image out."""
