"""Scores as text. Pages, charts, exports and the terminal all round here, so that a score reads the same in each.

Python, Plotly and Streamlit's tables each have their own rule for halves: 56.25 is 56.2 to one and 56.3 to another.
"""

import math


def rounded_percent(fraction: float) -> float:
    """A fraction in percent, to one decimal. Halves go away from zero, and NaN stays NaN."""
    # The same mean, summed in another order, can fall on either side of a half. The first rounding removes that.
    tenths = round(1000 * abs(float(fraction)), 6)
    return math.copysign((tenths + 0.5) // 1 / 10, fraction)


def percent(fraction: float, unit: str = "%") -> str:
    """A fraction as a percentage, such as "56.3%"."""
    return f"{rounded_percent(fraction):z.1f}{unit}"


def points(fraction: float) -> str:
    """A difference of scores in percentage points, with its sign, such as "−0.8"."""
    return f"{rounded_percent(fraction):+z.1f}".replace("-", "−")
