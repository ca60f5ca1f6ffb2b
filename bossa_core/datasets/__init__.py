"""Folders, zips, manifests, videos and the catalogue, read into one `Dataset` type."""
