"""Not in the paper: how much of Theorem 4.9's ceiling each family of networks spends."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from ivtheory._support import Progress
from ivtheory.bounds import Certificates
from ivtheory.reproduction._jobs import Job
from ivtheory.reproduction._lines import DataLines, across_classes
from ivtheory.reproduction._study import Study
from ivtheory.reproduction._workspace import Workspace
from ivtheory.training import Settings


@dataclass(frozen=True, eq=False)
class TrainedFamily:
    """A family's trained network: its test certificates, and its segments between test samples."""

    label: str
    name: str
    settings: Settings
    certificates: Certificates
    segments: DataLines

    @property
    def certified(self) -> float:
        return self.certificates.accuracy(str(self.settings.margin))

    @property
    def least_relu_bound(self) -> Fraction:
        """No ReLU network computes the best segment's f_i - f_j with a smaller k_inf."""
        return self.segments.best.least_relu_bound


def compare_families(work: Workspace, study: Study) -> tuple[TrainedFamily, ...]:
    members = {
        f"family-{label.lower()}-l{settings.p:g}": (label, settings)
        for label, settings in study.families
    }
    jobs = []
    for name, (_, settings) in members.items():
        jobs += work.training_jobs(name, settings, [settings.p], ["test"])
    work.run("Training each family", jobs)
    families = {}

    def measure(name: str, _progress: Progress) -> None:
        label, settings = members[name]
        net, method = work.saved_network(name, settings), settings.certifying_method
        segments = across_classes(net, method, work.test, study.seed, p=settings.p, interval=(0, 1))
        certificates = work.certificates(name, settings.p, "test")
        families[name] = TrainedFamily(label, name, settings, certificates, segments)

    work.run("Measuring I along segments", [Job(1, partial(measure, name)) for name in members])
    return tuple(families[name] for name in members)
