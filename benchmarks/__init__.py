"""Speed and memory, measured beside peers. Run each as `python -m benchmarks.NAME --help`."""
