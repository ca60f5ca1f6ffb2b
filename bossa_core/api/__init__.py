"""The Python interface. Its names are imported from `bossa_core` itself."""
