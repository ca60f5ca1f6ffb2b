"""Short ways to call the engine's parts."""

from bossa_core.features.extractor import Extractor


def describe(pixels, descriptor, step=None, **settings):
    return Extractor.of(descriptor=descriptor, step=step, **settings).describe(pixels)
