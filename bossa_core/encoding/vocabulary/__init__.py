"""Visual vocabularies: sampling, k-means, the Gaussian mixture and nearest-word search."""
