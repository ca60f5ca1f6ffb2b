"""Every parameter of a method, declared once. Options, TOML, widgets and cache keys all follow from here."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from bossa_core.classify.registry import KERNELS
from bossa_core.encoding.registry import POOLINGS
from bossa_core.features.registry import DESCRIPTORS

COUNTS = ("balanced", "raw", "frequency", "scaled", "in-range")
LANDMARKS = 2048


def wavelet_names() -> list[str]:
    import pywt  # Slow to import, and the default needs no checking.

    return ["bior2.2", "resize", *(name for name in pywt.wavelist(kind="discrete") if name != "bior2.2")]


# The parameters that take a name, and where their names come from.
CHOICES: dict[str, Callable[[], Iterable[str]]] = {
    "wavelet": wavelet_names,
    "descriptor": lambda: DESCRIPTORS,
    "pooling": lambda: POOLINGS,
    "kernel": lambda: KERNELS,
    "counts": lambda: COUNTS,
    "solver": lambda: ("exact", "map"),
    "weights": lambda: ("equal", "learned"),
}


def _named(parameter: str) -> AfterValidator:
    def check(name: str) -> str:
        if (parameter, name) != ("wavelet", "bior2.2") and name not in (names := list(CHOICES[parameter]())):
            raise ValueError(f"choose from {', '.join(names[:12])}{', …' if len(names) > 12 else ''}")
        return name

    return AfterValidator(check)


def _whole_if_possible(number: float) -> float:
    return int(number) if number == int(number) else number


def _count_or_fraction(sample: float) -> float:
    if sample >= 1 and sample != int(sample):
        raise ValueError("give a whole count per word, such as 200, or a fraction below 1")
    return _whole_if_possible(sample)


_Tidy = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_AsItIs = PlainSerializer(lambda value: value)  # So that C = 10 is written 10, not 10.0.
_OPTIONAL = ("bins", "radius", "inner_radius", "neighbours", "counts", "power", "softness", "pca")


class Channel(BaseModel):
    """One way from pixels to a distance between images.

    None means "the default for this descriptor or pooling" on the way in, and "does not apply" afterwards.
    So settings that cannot change the outcome never make two configurations differ.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    level: int = Field(
        default=0,
        ge=0,
        le=5,
        title="Wavelet level",
        description="Each level halves the image's sides; 0 is the original.",
    )
    wavelet: Annotated[str, _Tidy, _named("wavelet")] | None = Field(
        default=None,
        title="Wavelet",
        description=(
            "bior2.2 (the paper's Le Gall 5/3, and the default), any discrete PyWavelets name, or resize as a control."
        ),
    )
    descriptor: Annotated[str, _Tidy, _named("descriptor")] = Field(
        default="sift",
        title="Descriptor",
        description=(
            "What is measured in each patch. SURF is claimed by US patent 8,165,401, which may still be in force."
        ),
    )
    step: int | None = Field(
        default=None,
        ge=2,
        le=64,
        title="Step",
        description="Pixels between descriptors, and the size of SIFT's cells: 6 for SIFT, 8 for SURF, 4 for colour.",
    )
    scales: int | None = Field(
        default=None,
        ge=1,
        le=8,
        title="Scales",
        description="How many sizes of the image to describe, each √2 smaller; 1 by default.",
    )
    position: float = Field(
        default=0.0,
        ge=0,
        le=1,
        title="Position",
        description=(
            "The weight of each descriptor's place in the image, as two more values: spatial layout without a "
            "pyramid's size. 0 leaves it out."
        ),
    )
    words: int | None = Field(
        default=None,
        ge=1,
        le=65_535,
        title="Words (M)",
        description="The vocabulary's size: 512 by default, 128 for VLAD and Fisher.",
    )
    sample: Annotated[float, Field(gt=0, le=1e6), AfterValidator(_count_or_fraction), _AsItIs] | None = Field(
        default=None,
        title="Sample",
        description="Descriptors for k-means: a count per word (200 by default), or a fraction below 1.",
    )
    pooling: Annotated[str, _Tidy, _named("pooling")] = Field(
        default="bossa", title="Pooling", description="How an image's descriptors become one signature."
    )
    bins: int | None = Field(
        default=None, ge=1, le=64, title="Bins (B)", description="BOSSA: distance bins around each word; 6 by default."
    )
    radius: float | None = Field(
        default=None,
        gt=0,
        le=100,
        title="Radius (λ)",
        description="BOSSA: how far the bins reach, in units of the word's σ; 2 by default.",
    )
    inner_radius: float | None = Field(
        default=None,
        ge=0,
        le=100,
        title="Inner radius",
        description="BOSSA: where the bins begin, in units of σ; 0 by default.",
    )
    neighbours: Annotated[Annotated[int, Field(ge=1, le=65_535)] | Literal["all"], _Tidy] | None = Field(
        default=None,
        title="Neighbours",
        description=(
            "How many nearest words a descriptor counts for: 1, k or all. 1 for BOSSA, 5 for soft assignment and LLC."
        ),
    )
    counts: Annotated[str, _Tidy, _named("counts")] | None = Field(
        default=None,
        title="Weight of N_m",
        description=(
            "BOSSA: balanced against the histograms (the default), raw, frequency, scaled (frequency × M) or in-range."
        ),
    )
    power: float | None = Field(
        default=None,
        gt=0,
        le=1,
        title="Power",
        description="Power normalisation: 1 (none) for BOSSA, 0.5 for VLAD and Fisher.",
    )
    softness: float | None = Field(
        default=None,
        gt=0,
        le=100,
        title="Softness",
        description="Soft assignment: the kernel's width as a share of the mean σ²; 0.25 by default.",
    )
    pca: int | None = Field(
        default=None,
        ge=1,
        le=4096,
        title="PCA",
        description="Fisher: principal components kept of each descriptor; 64 by default.",
    )
    pyramid: int = Field(
        default=0,
        ge=0,
        le=2,
        title="Pyramid",
        description="Levels of the spatial pyramid below the whole image: 1 adds 2×2 regions, 2 adds 4×4.",
    )
    kernel: Annotated[str, _Tidy, _named("kernel")] | None = Field(
        default=None,
        title="Kernel",
        description="The SVM's kernel: chi2 by default for histograms, linear for the other poolings.",
    )

    @model_validator(mode="after")
    def _settle(self) -> "Channel":
        descriptor = DESCRIPTORS[self.descriptor]
        if self.descriptor == "dinov2-embedding":
            self.__dict__.update(pooling="mean", pyramid=0, position=0.0)
        pooling = POOLINGS[self.pooling]
        defaults = {
            "wavelet": "bior2.2" if self.level else None,
            "step": descriptor.step,
            "scales": 1 if descriptor.multiscale else None,
            "words": pooling.words if pooling.learn else None,
            "sample": 200 if pooling.learn else None,
            "kernel": pooling.kernel,
            **{name: pooling.settings.get(name) for name in _OPTIONAL},
        }
        for name, default in defaults.items():
            if default is None or self.__dict__[name] is None:
                self.__dict__[name] = default
        return self

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Channel.model_fields}

    def signature_length(self) -> int:
        regions = sum(4**level for level in range(self.pyramid + 1))
        per_word = POOLINGS[self.pooling].values_per_word(
            DESCRIPTORS[self.descriptor].length + 2 * bool(self.position), self.settings()
        )
        return regions * (self.words or 1) * per_word

    def objection(self) -> str | None:
        """Why these settings cannot work on any data."""
        pooling, kernel = POOLINGS[self.pooling], KERNELS[self.kernel or ""]
        if pooling.signed and not kernel.takes_signed:
            return (
                f"{pooling.label} signatures have negative values, and the {kernel.label} kernel is only for "
                "histograms. Use linear or rbf."
            )
        if self.radius and (self.inner_radius or 0) >= self.radius:
            return (
                f"The inner radius ({self.inner_radius:g}) must be below the radius ({self.radius:g}). Use 0, for "
                "example."
            )
        if self.pooling == "llc" and (self.neighbours == "all" or int(self.neighbours or 0) > 32):
            return "LLC solves a system of equations per descriptor, so it takes at most 32 neighbours. Use 5."
        return None


class Config(Channel):
    """One method to evaluate: a channel, any further channels, and the classifier's settings."""

    c: Annotated[
        Annotated[float, Field(ge=1e-6, le=1e6), AfterValidator(_whole_if_possible)] | Literal["auto"], _Tidy, _AsItIs
    ] = Field(
        default="auto",
        title="C",
        description="The SVM's penalty. auto tries 0.1 to 1,000 on the validation part or inner folds.",
    )
    solver: Annotated[str, _Tidy, _named("solver")] = Field(
        default="exact",
        title="Solver",
        description=(
            "exact uses the whole kernel. map, for large sets, is a linear SVM on an explicit feature map of "
            f"{LANDMARKS:,} landmarks."
        ),
    )
    weights: Annotated[str, _Tidy, _named("weights")] | None = Field(
        default=None,
        title="Channel weights",
        description="For several channels: equal (the default), or learned on training data.",
    )
    limit: int | None = Field(
        default=None,
        ge=2,
        title="Limit",
        description="How many items to use, drawn by class and group. All by default.",
    )
    channels: tuple[Channel, ...] = ()

    @model_validator(mode="after")
    def _settle_weights(self) -> "Config":
        self.__dict__["weights"] = (self.weights or "equal") if self.channels else None
        return self

    def all_channels(self) -> tuple[Channel, ...]:
        return (Channel(**self.settings()), *self.channels)

    @property
    def exponential(self) -> bool:
        """Channels are joined as exp(−Σ weight × distance / mean distance), whatever their own kernels."""
        return bool(self.channels) or KERNELS[self.kernel or ""].exponential


PARAMETERS = {name: field for name, field in Config.model_fields.items() if name != "channels"}
