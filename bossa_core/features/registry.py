"""The descriptors on offer. Entries name their code and do not import it, so that help and pages open quickly."""

import pkgutil
from dataclasses import dataclass


@dataclass(frozen=True)
class Descriptor:
    label: str
    help: str
    # "module:function", called as function(pixels, step) and returning `LocalFeatures`.
    function: str
    length: int
    colour: bool = False
    # The default grid step in pixels, or None if there is no grid to choose.
    step: int | None = 6
    # Whether it can be repeated on smaller copies of the image.
    multiscale: bool = True
    # "module:function" that loads pretrained weights and returns a name for them. Such descriptors are cached.
    weights: str | None = None
    # Processor seconds per million pixels, for estimates only.
    cost: float = 0.004

    def load_weights(self) -> str | None:
        """Load any pretrained weights, and name them."""
        return pkgutil.resolve_name(self.weights)() if self.weights else None


_HERE = "bossa_core.features"
_DINOV2 = {"colour": True, "step": None, "multiscale": False, "weights": f"{_HERE}.dinov2:load", "cost": 0.5}

DESCRIPTORS: dict[str, Descriptor] = {
    "sift": Descriptor("SIFT", "Grey gradient histograms on a dense grid.", f"{_HERE}.sift:dense_sift", 128),
    "huesift": Descriptor(
        "HueSIFT",
        "SIFT with a hue histogram, as in the BOSSA paper.",
        f"{_HERE}.colour_sift:hue_sift",
        165,
        colour=True,
        cost=0.018,
    ),
    "surf": Descriptor(
        "SURF",
        "Upright SURF on a grid at four scales, as in the wavelet paper. US patent 8,165,401 claims it and may "
        "still be in force.",
        f"{_HERE}.surf:grid_surf",
        64,
        step=8,
        multiscale=False,
        cost=0.018,
    ),
    "rootsift": Descriptor("RootSIFT", "The square root of L1-normalised SIFT.", f"{_HERE}.sift:root_sift", 128),
    "opponentsift": Descriptor(
        "OpponentSIFT",
        "SIFT on each of the three opponent colour channels.",
        f"{_HERE}.colour_sift:opponent_sift",
        384,
        colour=True,
        cost=0.016,
    ),
    "colour": Descriptor(
        "Lab colour",
        "Means and deviations of CIELAB colour in 3×3 cells.",
        f"{_HERE}.local_colour:local_colour",
        54,
        colour=True,
        step=4,
        cost=0.02,
    ),
    "keypoint-sift": Descriptor(
        "Keypoint SIFT",
        "OpenCV's SIFT at detected keypoints.",
        f"{_HERE}.keypoints:keypoint_sift",
        128,
        step=None,
        multiscale=False,
        cost=0.15,
    ),
    "dinov2": Descriptor(
        "DINOv2 patches",
        "256 patch vectors from a pretrained network. Needs the dinov2 extra.",
        f"{_HERE}.dinov2:patches",
        384,
        **_DINOV2,  # type: ignore[arg-type]
    ),
    "dinov2-embedding": Descriptor(
        "DINOv2 embedding",
        "One vector per image from a pretrained network, with no vocabulary. Needs the dinov2 extra.",
        f"{_HERE}.dinov2:embedding",
        384,
        **_DINOV2,  # type: ignore[arg-type]
    ),
}
