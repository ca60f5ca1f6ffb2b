"""A small dataset with a cropped copy, a tilted copy and one image in the wrong class."""

import cv2
import numpy as np

COPIES = [["=red/01.png", "=red/90.png"], ["green/02.png", "green/91.png"]]
MISFILED = "green/50.png"


def messy_dataset(folder):
    random, pictures = np.random.default_rng(0), {}
    names = [(f"{label}/{n:02}.png", label) for label in ("=red", "green") for n in range(15)]
    for name, look in [*names, (MISFILED, "=red")]:
        texture = cv2.GaussianBlur(random.normal(0, 200, (96, 96)), (0, 0), 2)
        colour = (70, 70, 170) if look == "=red" else (70, 170, 70)
        pictures[name] = (texture[..., None] + colour).clip(0, 255).astype(np.uint8)
    pictures["=red/90.png"] = pictures["=red/01.png"][10:, 10:]
    pictures["green/91.png"] = cv2.warpAffine(
        pictures["green/02.png"], cv2.getRotationMatrix2D((48, 48), 10, 1), (96, 96)
    )
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / name), picture)
    return folder
