"""Wavelet reduction and local descriptors: pixels in, arrays out."""
