"""Sends one real request to each service, for `inkling doctor`."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from inkling.access import GetAccount, ListUsers
from inkling.client.amqp import Amqp
from inkling.duplicates import ListDuplicates
from inkling.errors import Conflict, InklingError, Unauthorized
from inkling.indexing import GetJob, IndexFolders, ListJobs
from inkling.keywords import ListKeywords
from inkling.library import GetStatus
from inkling.messages import Asker, Request
from inkling.operations import FetchModels
from inkling.overview import GetOverview
from inkling.people import ListPeople
from inkling.search import ListModes, Search, Stage
from inkling.speech import CheckSpeech
from inkling_runtime import registry
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Extract
from inkling_runtime.service import Resources
from inkling_runtime.warmup import clues

SAMPLE_PHOTOS = "astronaut.png", "coffee.png", "chelsea.png"
POLL_SECONDS = 0.05


def check_services(runtime: Asker, resources: Resources, sample_directory: Path | None) -> dict[str, str | None]:
    """Return each service's error, or None if its request succeeded.

    With `sample_directory`, sample photos are written there and indexed first, so the library must be a temporary one.
    Without it, every request is read-only.
    """
    settings, collection = resources.settings, resources.settings.collection
    requests: dict[str, Request[Any]] = {
        "indexer": ListJobs(),
        "library": GetStatus(),
        "orchestrator": Search(collection=[collection], stages=[Stage(mode="filter", text="rating:>=0")]),
        "access": ListUsers(),
        "duplicates": ListDuplicates(collection=[collection]),
        "people": ListPeople(collection=[collection]),
        "keywords": ListKeywords(collection=[collection]),
        "overview": GetOverview(collection=[collection]),
        "speech": CheckSpeech(),
    }
    checks: dict[str, Callable[[], object]] = {name: partial(runtime.ask, each) for name, each in requests.items()}
    if sample_directory:
        checks["indexer"] = partial(_index_samples, runtime, resources, sample_directory)
    else:
        checks["people"] = partial(_check_people, runtime, collection)
    if settings.broker:
        checks["gateway"] = partial(_check_gateway, settings.broker, settings.queue_prefix)
    checks |= {mode: partial(_check_mode, runtime, resources, mode) for mode in registry.modes()}
    return {name: _run_check(check) for name, check in checks.items()}


def _run_check(check: Callable[[], object]) -> str | None:
    try:
        check()
    except InklingError as error:
        return str(error)
    return None


def _index_samples(runtime: Asker, resources: Resources, directory: Path) -> None:
    opt_in_modes = [mode for mode in registry.modes() if Directory(resources.bus).describe(mode).personal]
    directory.mkdir()
    for name in SAMPLE_PHOTOS:
        clues.photo(name).save((directory / name).with_suffix(".jpg"))
    job = runtime.ask(
        IndexFolders(collection=resources.settings.collection, folders=[os.fsencode(directory)], methods=opt_in_modes)
    )
    while not (job := runtime.ask(GetJob(job=job.id))).finished:
        time.sleep(POLL_SECONDS)
    if job.error or job.added != len(SAMPLE_PHOTOS):
        causes = [job.error] if job.error else [file.cause for file in job.skipped]
        raise InklingError(f"indexed {job.added} of {len(SAMPLE_PHOTOS)} sample photos: {'; '.join(causes)}")


def _check_people(runtime: Asker, collection: str) -> None:
    with suppress(Conflict):  # the correct reply while faces are off
        runtime.ask(ListPeople(collection=[collection]))


def _check_gateway(broker_url: str, queue_prefix: str) -> None:
    """No valid token is at hand, so the correct reply is the access service's rejection, relayed by the gateway."""
    client = Amqp(broker_url, "invalid", queue_prefix)
    try:
        with suppress(Unauthorized):
            client.ask(GetAccount())
    finally:
        client.close()


def _check_mode(runtime: Asker, resources: Resources, mode: str) -> None:
    """Fetch the mode's models, extract its default descriptors from a photo, and search with its default blend."""
    runtime.ask(FetchModels(mode=mode))
    description = Directory(resources.bus).describe(mode)
    methods = [method for method in description.methods.values() if method.on_by_default or description.personal]
    default_keys = {key for method in methods for key in method.descriptors}
    if keys := sorted(default_keys.intersection(description.extracts)):
        resources.bus.ask(Extract(pixels=np.array(clues.photo()), keys=keys), mode)
    collections = [resources.settings.collection]
    [info] = [each for each in runtime.ask(ListModes(collection=collections)).modes if each.name == mode]
    if any(method.enabled for method in info.methods):
        runtime.ask(Search(collection=collections, stages=[Stage(mode=mode, **clues.typical(description.inputs))]))
