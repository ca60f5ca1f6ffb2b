"""The escaping of users' text for labels, captions and alerts, all of which render Markdown."""

import re

# Links, emoji and arrows are found after escapes are read, so an empty span has to part their characters.
_STILL_ACTIVE = re.compile(r"(?<=\S)(?=@)|(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=[<>~-])(?=[>=-])", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def plain(text: object) -> str:
    """Markdown that shows `text` as it is, on one line."""
    pieces = _STILL_ACTIVE.split(" ".join(str(text).split()))
    return ":red[]".join(_PUNCTUATION.sub(r"\\\g<0>", piece) for piece in pieces)
