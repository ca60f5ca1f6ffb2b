"""The settings that choose a dataset. Light to import, because the command line builds its help from them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_MAX_SIDE = 1280
READING_FIELDS = ("label", "classes", "group", "split", "near_copies")  # Those that say how to read the source.
Role = Literal["label", "group", "split"]  # The fields that hold a rule.
ROLES: tuple[Role, ...] = ("label", "group", "split")


def _is_auto(rule: str) -> bool:
    return rule == "auto"


class DatasetSpec(BaseModel):
    """A source of images, the rules for their classes, groups and split, and the classes to keep."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str = Field(
        default="tiles", description="A catalogue name, a saved dataset, a folder, a zip, a table or an .npz file."
    )
    label: str = Field(
        default="auto",
        exclude_if=_is_auto,
        description="What gives each image its class: auto, column:NAME, folder:LEVEL or pattern:REGEX.",
    )
    classes: tuple[str, ...] = Field(default=(), description="The classes to keep. All of them by default.")
    group: str = Field(
        default="auto",
        description="What keeps images on one side of a fold: auto, none, column:NAME, folder:LEVEL or pattern:REGEX.",
    )
    split: str = Field(
        default="auto",
        exclude_if=_is_auto,
        description="What gives each image its part of a given split: auto, none, column:NAME, folder:LEVEL or "
        "pattern:REGEX. Values other than train, val and test are folds.",
    )
    near_copies: bool = Field(
        default=True,
        exclude_if=bool,
        title="Keep near copies together",
        description="Keep resized, mirrored, augmented and other near copies on one side of each fold. On by default.",
    )
    saved_choices: bool = Field(
        default=True,
        exclude_if=bool,  # It is written only where it is false, which concerns saved datasets alone.
        description="Whether a saved dataset's present classes and rules apply, where none are chosen here.",
    )

    def rules(self) -> dict[Role, str]:
        """The rule for each of label, group and split."""
        return {role: getattr(self, role) for role in ROLES}

    def choices(self) -> dict[str, Any]:
        """The settings for reading the source that differ from their defaults."""
        return self.model_dump(exclude_defaults=True, include=set(READING_FIELDS))
