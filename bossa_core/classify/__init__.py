"""From signatures to classes: distances, kernels and the SVM."""
