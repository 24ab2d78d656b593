"""The search that every kind of point shares: a scan through the inverted file, then a closer look at the leaders."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from inkling.messages import Model
from inkling_keypoint import finding, shortlist, views
from inkling_keypoint.kind import Kind
from inkling_keypoint.points import Floats
from inkling_runtime.modes import ArrayMethod, Parts, Query, Refined


class Options(Model):
    mirrored: bool = False
    """Look for the mirror image too."""
    thorough: bool = False
    """Look in every picture for views from the side and from closer by. It takes several times as long."""


class Probe(NamedTuple):
    kind: Kind
    views: list[views.View]
    asking: list[shortlist.Asking]
    marks: bool
    """Whether refinement gives the boxes."""


@dataclass(frozen=True)
class _Looking:
    """A step for `Query.shared`, so that a method and its reranker look once."""

    look: Callable[[Kind, Query], Iterable[views.View]]
    kind: Kind

    def __call__(self, query: Query) -> list[views.View]:
        return list(self.look(self.kind, query))


def views_of(kind: Kind, query: Query, options: Options) -> list[views.View]:
    looks: list[Any] = [views.plain, *[views.mirrored] * options.mirrored, *[views.further] * options.thorough]
    return [view for look in looks for view in query.shared(_Looking(look, kind))]


def _scan(probe: Probe, index: Parts) -> Floats:
    return finding.log_odds(probe.kind, shortlist.scores(probe.asking, index))


def _refine(probe: Probe, block: Parts) -> Refined:
    findings = finding.Findings(probe.kind, probe.views, block)
    return findings.refined(findings.confident & probe.marks)


@dataclass(frozen=True, kw_only=True)
class PointMethod(ArrayMethod[Probe]):
    kind: Kind


def method(
    kind: Kind,
    summary: str,
    *,
    options: type[Options] = Options,
    marks: Callable[[Query, Any], bool] = lambda query, options: True,
    on_by_default: bool = False,
) -> PointMethod:
    def prepare(query: Query, given: Options) -> Probe:
        seen = views_of(kind, query, given)
        return Probe(kind, seen, [shortlist.asking(kind, view) for view in seen], marks(query, given))

    return PointMethod(
        name=kind.name,
        summary=summary,
        kind=kind,
        descriptor=kind.descriptor,
        scan=_scan,
        refine=_refine,
        absolute=True,
        options=options,
        prepare=prepare,
        on_by_default=on_by_default,
    )
