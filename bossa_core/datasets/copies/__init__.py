"""Near copies: images that show the same picture although their files differ."""
