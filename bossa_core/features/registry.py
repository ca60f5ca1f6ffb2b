"""The descriptors on offer, by the name that `--descriptor` takes."""

from bossa_core.registry import Registry
lazy from bossa_core.features.descriptor import Descriptor

DESCRIPTORS: Registry[Descriptor] = Registry(
    "bossa_core.features",
    {
        "sift": "sift:SIFT",
        "huesift": "colour_sift:HUE_SIFT",
        "surf": "surf:SURF",
        "rootsift": "sift:ROOT_SIFT",
        "opponentsift": "colour_sift:OPPONENT_SIFT",
        "colour": "local_colour:COLOUR",
        "patch": "patch:PATCH",
        "keypoint-sift": "keypoint_sift:KEYPOINT_SIFT",
        "dinov2": "dinov2:PATCHES",
        "dinov2-embedding": "dinov2:EMBEDDING",
    },
    net="networks:network_descriptor",
    file="feature_files:file_descriptor",
)
