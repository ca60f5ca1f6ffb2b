"""How much a dataset may hold. Each limit lies well above ordinary use; `docs/own-data.md` lists them."""

from bossa_core.errors import InputError

MAX_PIXELS = 160_000_000
MAX_IMAGE_BYTES = 1_000_000_000
MAX_FILES = 500_000
MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} folders deep, which is the limit"
MAX_UNPACKED_BYTES = 50_000_000_000
MAX_UPLOAD_BYTES = 2_000_000_000
MAX_MANIFEST_BYTES = 200_000_000


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"it has {width:,} × {height:,} pixels, and the limit is {MAX_PIXELS / 1e6:g} megapixels")


def check_file_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"{name} holds more than {MAX_FILES:,} files, which is the limit. Use a part of it.")


def check_bytes(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise InputError(f"{subject} takes {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB.")
