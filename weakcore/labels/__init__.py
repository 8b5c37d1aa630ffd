"""The kinds of weak label. Each is a folder with a likelihood, its scores without truth, and a description."""

from collections.abc import Iterator, Mapping
from importlib import import_module

lazy from weakcore.labels.kind import Kind
lazy from weakcore.labels.likelihood import WeakLabels

KIND_MODULES = {
    "pu": "weakcore.labels.positives.kind",
    "pll": "weakcore.labels.candidates.kind",
    "mil": "weakcore.labels.bags.kind",
    "lcforest": "weakcore.labels.tags.kind",
    "noisy": "weakcore.labels.noisy.kind",
}
"""The one registration of a kind: its method's name, and the module whose `KIND` describes it."""


class _Kinds(Mapping[str, "Kind"]):
    """Imports a kind on first use, so that listing the methods, as `--help` does, loads no NumPy."""

    def __getitem__(self, method: str) -> Kind:
        return import_module(KIND_MODULES[method]).KIND

    def __iter__(self) -> Iterator[str]:
        return iter(KIND_MODULES)

    def __len__(self) -> int:
        return len(KIND_MODULES)


KINDS = _Kinds()


def kind_of(labels: WeakLabels) -> Kind:
    return next(kind for kind in KINDS.values() if type(labels) is kind.likelihood)
