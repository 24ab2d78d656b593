"""`/metrics`, for Prometheus: this front end's requests, and the state of the services and the collections."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import flask
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from inkling.errors import InklingError
from inkling.library import CollectionStatus, GetStatus
from inkling.operations import ListServices, Services


def blueprint() -> flask.Blueprint:
    metrics, registry = flask.Blueprint("metrics", __name__), CollectorRegistry()
    durations = Histogram("inkling_request_seconds", "HTTP requests.", ["route", "status"], registry=registry)

    @metrics.before_app_request
    def start() -> None:
        flask.g.started = time.perf_counter()

    @metrics.after_app_request
    def stop(response: flask.Response) -> flask.Response:
        route = (flask.request.endpoint or "none").removeprefix("api.")
        durations.labels(route, response.status_code).observe(time.perf_counter() - flask.g.started)
        return response

    @metrics.get("/metrics")
    def scrape() -> flask.Response:
        state = _State(flask.g.visitor.ask(ListServices()), [])
        with suppress(InklingError):  # the rest matters most when the library is down
            state.collections = flask.g.visitor.ask(GetStatus()).collections
        return flask.Response(generate_latest(registry) + generate_latest(state), content_type=CONTENT_TYPE_LATEST)

    return metrics


@dataclass
class _State:
    services: Services
    collections: list[CollectionStatus]

    def collect(self) -> Iterator[Metric]:
        services, collections = self.services.services, self.collections
        searchable = {(each.name, mode): count for each in collections for mode, count in each.searchable.items()}
        gauges: dict[str, tuple[str, list[str], dict[tuple[str, ...], int]]] = {
            "workers": ("Workers of a service.", ["service"], {(s.name,): s.workers for s in services}),
            "backlog": ("Messages waiting for a service.", ["service"], {(s.name,): s.waiting for s in services}),
            "dead_letters": ("Messages that could not be handled.", [], {(): self.services.dead_letters}),
            "pictures": ("Pictures.", ["collection"], {(c.name,): c.pictures for c in collections}),
            "skipped_files": ("Files not indexed.", ["collection"], {(c.name,): c.skipped for c in collections}),
            "searchable": ("Pictures that a mode can judge.", ["collection", "mode"], dict(searchable.items())),
        }
        for name, (meaning, labels, values) in gauges.items():
            gauge = GaugeMetricFamily(f"inkling_{name}", meaning, labels=labels)
            for its_labels, value in values.items():
                gauge.add_metric(its_labels, value)
            yield gauge
