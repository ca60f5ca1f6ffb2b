"""A small copy of Flowers 17, as its publisher offers it."""

import io
import tarfile

import numpy as np
from scipy.io import savemat

from tests.support.sample_files import encoded, picture

COUNT = 17 * 3


def publish_flowers(folder):
    """A small Flowers 17 in the publisher's form. Image n is n pixels wide, and the parts rotate between splits."""
    members = {f"jpg/image_{n:04}.jpg": encoded(picture(n, width=n), "JPEG") for n in range(COUNT, 0, -1)}
    with tarfile.open(folder / "17flowers.tgz", "w:gz") as archive:
        for name, content in {"jpg/files.txt": b"list", **members}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    rows = {
        f"{prefix}{split + 1}": np.arange(1 + (offset + split) % 3, COUNT + 1, 3, dtype=np.uint16)[None]
        for offset, prefix in enumerate(["trn", "val", "tst"])
        for split in range(3)
    }
    savemat(folder / "datasplits.mat", rows)
    return {name: (folder / name).read_bytes() for name in ("17flowers.tgz", "datasplits.mat")}
