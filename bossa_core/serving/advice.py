"""The advice in the engine's messages, reworded for someone who has a page and no terminal."""

import re

_ON_DATASETS = "on the Datasets page"
# The command line's options, and the controls that stand for them.
_CONTROLS = {
    "the group none (--group none)": f"Groups to “Each file alone” {_ON_DATASETS}",
    "near copies off (--no-near-copies)": "“Keep near copies together” off",
    " (--solver map)": "",
    "with --split none": f"with “No given split” {_ON_DATASETS}",
    "give --label column:NAME, folder:LEVEL or pattern:REGEX": f"choose a Label {_ON_DATASETS}",
    "Say which is the class: --label ": f"Say which is the class {_ON_DATASETS}: ",
    "; or --label ": "; or ",
    "with the classes option": f"under Classes {_ON_DATASETS}",
    "Name it with --plugin": "Load it on the Sweeps page",
}
_OWNERS_CONTROL = re.compile(f"{_ON_DATASETS}|Load it on the Sweeps page")
_INSTALLING = re.compile(r"""[:.] (?:[Ii]n the project's folder[:,]|Run:) pip install (?:--\S+ )?(?:"[^"]+"|[\w-]+)""")
_SETTINGS = re.compile(
    r"(?:^|\. )(?:Use|List|If they are unrelated, set) [^.]*\b(?:level|words|limit|step|solver|cv|fewer|copies)\b"
)


def with_controls(message: str, *, is_owner: bool, has_settings: bool) -> str:
    """The message with controls for options, and with where they are if the page lacks a method's settings."""
    for option, control in _CONTROLS.items():
        message = message.replace(option, control)
    if not is_owner and _OWNERS_CONTROL.search(message):
        return f"{message} Only the owner can do that."
    if not has_settings and _SETTINGS.search(message):
        return f"{message} The Sweeps page has those settings."
    return message


def without_pip(message: str) -> str:
    """The message for a visitor, who cannot install anything on the server."""
    return _INSTALLING.sub(". Ask the owner to install it", message)
