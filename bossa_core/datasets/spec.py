"""The settings that choose a dataset. Light to import, because the command line builds its help from them."""

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_MAX_SIDE = 1280


class DatasetSpec(BaseModel):
    """A source of images, the classes to keep, and how to group them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str = Field(
        default="tiles", description="A catalogue name, a saved dataset, a folder, a zip or a CSV manifest."
    )
    classes: tuple[str, ...] = Field(default=(), description="The classes to keep. All of them by default.")
    group: str = Field(
        default="auto",
        description="What keeps images on one side of a fold: auto, none, column:NAME, folder:LEVEL or pattern:REGEX.",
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
        description="Whether a saved dataset's present classes and group apply, where none are chosen here.",
    )
