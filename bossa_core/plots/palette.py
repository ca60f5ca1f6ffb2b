"""Colours that colour-blind readers can tell apart, and that show on both light and dark backgrounds."""

import zlib

# From the schemes of Okabe and Ito and of Paul Tol, without their lightest and darkest members.
POOLING_COLOURS = {
    "bow": "#2B8CD6",
    "bossa": "#E07B00",
    "soft": "#009E73",
    "soft-max": "#56B4E9",
    "llc": "#999933",
    "vlad": "#CC79A7",
    "fisher": "#AA4499",
    "mean": "#8C8C8C",
}
# Eight hues are too many for colour alone, so each pooling also has a shape.
_SYMBOLS = ("circle", "diamond", "square", "cross", "x", "triangle-up", "triangle-down", "star")
POOLING_SYMBOLS = dict(zip(POOLING_COLOURS, _SYMBOLS, strict=True))
_FURTHER = ("#44AA99", "#CC6677", "#8877DD", "#B08850")

NEUTRAL = "#8C8C8C"
# For parts of a whole, such as stages. They avoid BoW's blue and BOSSA's orange.
PARTS = ("#A5A5A5", "#CC6677", "#44AA99", "#DDCC77", "#7766CC", "#88CCEE", "#AA4499", "#3C9150")
SEQUENTIAL = [(0, "#46449B"), (0.35, "#2A788E"), (0.7, "#35B779"), (1, "#E3CF1E")]


def colour_of(pooling: str) -> str:
    """A pooling's colour in every chart, also for a user's own pooling or a mixture of channels."""
    return POOLING_COLOURS.get(pooling) or _FURTHER[zlib.crc32(pooling.encode()) % len(_FURTHER)]


def symbol_of(pooling: str) -> str:
    """A pooling's marker shape in every chart."""
    return POOLING_SYMBOLS.get(pooling, "hexagon")
