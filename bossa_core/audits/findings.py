"""An audit's findings, and how they are computed, cached and handed to a worker."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bossa_core.analysis.percentages import percent
from bossa_core.audits.copy_sets import BYTES_PER_FILE, SECONDS_PER_FILE, find_copies
from bossa_core.audits.manifests import Decisions, write_manifest
from bossa_core.audits.suspects import Suspect, find_suspects, label_plan
from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.loader import load_dataset
from bossa_core.errors import InputError, check_type
from bossa_core.experiments.config import Config
from bossa_core.experiments.estimates import estimate, fold_memory, pace
from bossa_core.experiments.plan import Plan, pinned
from bossa_core.experiments.spec import Spec
from bossa_core.jobs.background import submit
from bossa_core.progress import Progress, no_progress
from bossa_core.results.machine import usable_memory
from bossa_core.results.partition import Partition
from bossa_core.results.records import ENGINE_VERSION
from bossa_core.storage import cache
from bossa_core.storage.files import content_id
from bossa_core.threads import thread_count
from bossa_core.wording import some_of

_VERSION = 1
_MOST_DISAGREEMENT = 0.25


@dataclass(frozen=True)
class Audit:
    """The copies and the likely wrong labels in a dataset.

    Attributes
    ----------
    copies : list of list of str
        The names in each set of files that show one picture, the largest first.
    suspects : list of Suspect
        Each one's `path`, `label`, `suggested` class and the `probability` that its label is right. Worst first.
    cautions : list of str
        What was not checked, or makes the ranking unreliable.
    """

    dataset: Dataset = field(repr=False)
    source: str = field(repr=False)
    copies: list[list[str]]
    suspects: list[Suspect]
    cautions: list[str]

    def record(self) -> dict[str, Any]:
        """The findings as plain values, as `bossa-lab audit --json` prints them."""
        suspects = [suspect._asdict() for suspect in self.suspects]
        return {"copies": self.copies, "suspects": suspects, "cautions": self.cautions}

    def write_manifest(
        self,
        path: str | os.PathLike[str],
        *,
        relabel: Iterable[str] = (),
        drop: Iterable[str] = (),
        not_copies: Iterable[str] = (),
    ) -> None:
        """Write a manifest that keeps the splits and groups, and puts each set of copies in one group.

        Parameters
        ----------
        path : str or path-like
            The CSV file. It replaces only an earlier cleaned manifest that has not been edited.
        relabel : iterable of str, optional
            The names of the suspects that get their suggested class.
        drop : iterable of str, optional
            The names of the files to leave out.
        not_copies : iterable of str, optional
            The names of files in `copies` that keep the group that they had.
        """
        check_type("path", path, str | os.PathLike, "the path of a CSV file")
        chosen = ([names] if isinstance(names, str) else list(names) for names in (relabel, drop, not_copies))
        write_manifest(self, Decisions(*chosen), Path(path).expanduser())


class AuditPlan(NamedTuple):
    """What an audit has to compute."""

    spec: Spec
    dataset: Dataset
    labels: Plan | None  # None if the labels cannot be cross-validated.

    def work(self) -> list[tuple[Config, Partition]]:
        plan = self.labels
        return list(zip(plan.configs.values(), plan.partitions.values(), strict=True)) if plan else []

    def seconds(self) -> float:
        copies = len(set(self.dataset.items)) * SECONDS_PER_FILE * pace() / thread_count()
        return copies + estimate(self.work()).seconds

    def memory(self) -> float:
        """The bytes that the larger of its two checks needs."""
        return max([len(set(self.dataset.items)) * BYTES_PER_FILE, *(fold_memory(*each) for each in self.work())])


def audit_id(dataset: Dataset, spec: Spec) -> str:
    """The name of an audit's findings and of its job. It changes with any file, label or group."""
    files = [(image.name, image.label, image.pixels_id) for image in dataset.images]
    settings = spec.seed, spec.max_side
    return content_id("audit", _VERSION, ENGINE_VERSION, files, dataset.groups, dataset.copy_groups, settings)


def cached_audit(dataset: Dataset, spec: Spec) -> Audit | None:
    if (found := cache.get_json(f"audit-{audit_id(dataset, spec)}")) is None:
        return None
    suspects = [Suspect(**fields) for fields in found["suspects"]]
    return Audit(dataset, pinned(spec).dataset.source, found["copies"], suspects, found["cautions"])


def plan_audit(dataset: Dataset, spec: Spec, progress: Progress = no_progress) -> AuditPlan:
    """Raises InputError if the audit cannot run on this machine."""
    plan = AuditPlan(pinned(spec), dataset, label_plan(dataset, spec, progress))
    if (needed := plan.memory()) > usable_memory():
        raise InputError(
            f"The audit needs about {needed / 1e9:.1f} GB of memory, and {usable_memory() / 1e9:.1f} GB can be used. "
            "Audit a few classes at a time."
        )
    return plan


def run_audit(spec: Spec, progress: Progress = no_progress) -> Audit:
    """The findings for the spec's dataset, which are computed here unless they are cached."""
    dataset = load_dataset(spec.dataset, progress)
    if found := cached_audit(dataset, spec):
        return found
    plan = plan_audit(dataset, spec, progress)
    copies = find_copies(dataset, progress)
    suspects = find_suspects(plan.labels, progress) if plan.labels else []
    audit = Audit(dataset, plan.spec.dataset.source, copies, suspects, _cautions(plan, suspects))
    cache.put_json(f"audit-{audit_id(dataset, spec)}", audit.record())
    return audit


def submit_audit(plan: AuditPlan, requester: str) -> None:
    """Have a worker run the audit. The job's id is the audit's."""
    task = {"kind": "audit", "spec": plan.spec.model_dump(mode="json")}
    submit(audit_id(plan.dataset, plan.spec), task, plan.seconds(), requester)


def _cautions(plan: AuditPlan, suspects: list[Suspect]) -> list[str]:
    if not plan.labels:
        return ["The labels were not checked: that needs two classes with at least two independent groups each."]
    (partition,) = plan.labels.partitions.values()
    cautions = []
    if left_out := sorted(set(plan.dataset.classes) - set(partition.classes)):
        cautions.append(
            f"The labels of classes with fewer than {len(partition.parts)} groups were not checked: "
            f"{some_of(left_out)}."
        )
    if (share := len(suspects) / len(set(partition.items.tolist()))) > _MOST_DISAGREEMENT:
        cautions.append(
            f"The classifier disagrees with {percent(share)} of the labels. Either it finds these classes hard, "
            "and most suspects are its own mistakes, or the labels are very noisy."
        )
    return cautions
