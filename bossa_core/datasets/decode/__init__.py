"""Decoders from a file's bytes to 8-bit pixels: images, DICOM and video."""
