"""The kernels on offer. Each is a distance between signatures and a way to turn it into a similarity.

An SVM with a bias cannot tell k(x, y) from 1 − d(x, y)/2, where d is the squared distance that k induces.
So one matrix of distances serves every kernel, every C, the joining of channels, and search.
"""

from dataclasses import dataclass
from typing import Literal

from bossa_core.parameter import Parameter


@dataclass(frozen=True)
class Kernel:
    label: str
    metric: Literal["chi2", "l1", "hellinger", "euclidean"]
    exponential: bool  # exp(−d / mean d), or else 1 − d/2.

    @property
    def takes_signed(self) -> bool:
        return self.metric == "euclidean"


KERNELS = {
    "chi2": Kernel("χ²", "chi2", exponential=True),
    "linear": Kernel("Linear", "euclidean", exponential=False),
    "intersection": Kernel("Histogram intersection", "l1", exponential=False),
    "hellinger": Kernel("Hellinger", "hellinger", exponential=False),
    "rbf": Kernel("RBF", "euclidean", exponential=True),
}
KERNEL = Parameter("Kernel", "The SVM's kernel.", str, choices=KERNELS.keys, form="{} kernel")
