"""The datasets of the catalogue: tiles and Oxford Flowers 17."""
