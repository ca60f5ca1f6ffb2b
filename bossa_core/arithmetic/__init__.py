"""Arithmetic that rounds alike on every processor, where BLAS, LAPACK, NumPy and the C library do not."""
