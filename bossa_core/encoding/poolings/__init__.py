"""A file per pooling. Each is listed in `encoding/registry.py`."""
