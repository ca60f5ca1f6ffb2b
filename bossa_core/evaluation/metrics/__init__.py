"""A file per family of metrics. Each is computed from stored decision values, so it applies to old results too."""
