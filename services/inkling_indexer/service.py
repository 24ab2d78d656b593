"""The indexer: brings pictures into the catalog, and is the only reader of originals."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from inkling.errors import InklingError, Invalid, Unavailable
from inkling.indexing import (
    GetJob,
    GetPreview,
    IndexFolders,
    Job,
    Jobs,
    ListJobs,
    OriginalPart,
    Prune,
    ReadOriginal,
    RemoveFolders,
    SetMethods,
    Watch,
)
from inkling.library import GetPicture, PictureDetail
from inkling.messages import Content, Done
from inkling.operations import WatchModels
from inkling.sources import Crawl, Fetching, FetchUrls, ImportCatalogue, ImportReport, RemoveUrls
from inkling.submissions import AddPicture, Events, GetSubmission, ListEvents, RemovePictures, Submission
from inkling.user_data import (
    AttachOrphan,
    DeleteOrphan,
    ExportUserData,
    GetOrphanThumbnail,
    ImportUserData,
    ListOrphans,
    Orphans,
    UserData,
    UserDataReport,
)
from inkling_indexer import roots
from inkling_indexer.extractors import mode_is_down, resolve_methods
from inkling_indexer.jobs import JobQueue
from inkling_indexer.model_backfill import ModelBackfill, describe_running_modes
from inkling_indexer.model_monitor import ModelMonitor
from inkling_indexer.model_records import delete_retired_models
from inkling_indexer.originals import Originals
from inkling_indexer.places import Places
from inkling_indexer.prune import prune
from inkling_indexer.run import Run
from inkling_indexer.scope import Scope
from inkling_indexer.spreadsheet import import_catalogue
from inkling_indexer.submissions import Desk
from inkling_indexer.submissions.adding import Runs
from inkling_indexer.succession.backfill import backfill_removals
from inkling_indexer.succession.resolution import resolve_removals
from inkling_indexer.switches import optional, turn_off
from inkling_indexer.user_data import orphans
from inkling_indexer.user_data.exporting import export_page
from inkling_indexer.user_data.importing import PageImporter
from inkling_indexer.web.run import WebRun, remove_urls
from inkling_indexer.web.urls import named_in
from inkling_runtime import rights
from inkling_runtime.catalog.queries import find_collections
from inkling_runtime.catalog.skipped import skipped_files
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Description
from inkling_runtime.service import Lazy, Resources, Service, handles

if TYPE_CHECKING:
    from inkling_indexer.watcher import Watcher

STARTUP_SECONDS = 30.0
"""For this long after its start, the indexer waits for modes whose workers were started along with it."""
SETTLE_SECONDS = 2.0
"""While watching, a file that was written to more recently than this may still be being copied."""
LATE_SECONDS = 20.0
"""While watching, slow work gives way to new files and other jobs this often."""
SKIPPED_NAMED = 10_000
"""Keeps a job's summary within one message."""


class Indexer(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._catalog = resources.catalog
        self._started = time.monotonic()
        self._directory = Directory(resources.bus)
        self._originals = Originals(self._catalog)
        self._ensure_removals = Lazy(lambda: backfill_removals(self._catalog))
        self._jobs = JobQueue(resources, self._ensure_removals, partial(resolve_removals, resources))
        self._watcher = Lazy(self._start_watching)
        self._model_backfill = ModelBackfill(resources, self._jobs.stop)
        self._model_monitor = Lazy(lambda: ModelMonitor(resources, self._jobs, self._model_backfill))
        self._desk = Desk(resources, self._jobs, self._runs)

    def start(self) -> None:
        self._model_monitor()
        self._desk.open()

    @handles
    def add_picture(self, request: AddPicture) -> Submission:
        return self._desk.take(request)

    @handles
    def remove_pictures(self, request: RemovePictures) -> Submission:
        return self._desk.take(request)

    @handles
    def get_submission(self, request: GetSubmission) -> Submission:
        return self._desk.get(request.submission)

    @handles
    def list_events(self, request: ListEvents) -> Events:
        return self._desk.events(request)

    @handles
    def index_folders(self, request: IndexFolders) -> Job:
        with self._catalog.read() as db:
            paths = [
                roots.checked_folder(db, self.resources.settings, request.collection, folder)
                for folder in request.folders
            ]
            if not paths:  # there is nothing to make, so a new name is a mistake
                find_collections(db, [request.collection])
        if request.confirm_deleted and not paths:
            raise Invalid("confirm_deleted needs the folders whose files were deleted")
        methods, off = resolve_methods(self._directory, request.methods), optional(self._directory, request.off)
        if both := sorted(methods & off):
            raise Invalid(f"{both[0]} cannot be turned both on and off")
        collection = roots.open_collection(self._catalog, request.collection, methods)

        def work(job: Job) -> None:
            job.notes = roots.add_roots(self._catalog, collection, paths, request.exclude)
            roots.open_collection(
                self._catalog, request.collection, methods
            )  # a job before it may have turned them off
            if off:
                modes = {mode: self._describe(mode) for mode in self._directory.names}  # none may be missed
                turn_off(self.resources, modes, collection, off)
            self._run(collection, job).update(
                late_seconds=0 if request.leave_late else math.inf,
                confirmed_roots=paths if request.confirm_deleted else (),
            )
            if not request.leave_late:
                self._model_backfill.run(describe_running_modes(self._directory), job)
            with self._catalog.read() as db:
                skipped = skipped_files(db, [collection], SKIPPED_NAMED)
            job.skipped, job.videos, job.pdfs = skipped.files, skipped.videos, skipped.pdfs

        return self._submit(request.collection, work)

    @handles
    def set_methods(self, request: SetMethods) -> Job:
        changes = {"methods": request.on, "off": request.off, "leave_late": bool(self._watcher.made)}
        return self.index_folders(IndexFolders(collection=request.collection, **changes))

    @handles
    def watch(self, request: Watch) -> Done:
        self._watcher()
        self._model_monitor()
        self._desk.open()
        return Done()

    @handles
    def watch_models(self, request: WatchModels) -> Done:
        self._model_monitor()
        return Done()

    @handles
    def remove_folders(self, request: RemoveFolders) -> Job:
        def find() -> tuple[int, set[int]]:
            with self._catalog.read() as db:
                [collection] = find_collections(db, [request.collection])
                return collection.id, {roots.find_root(db, collection, folder) for folder in request.folders}

        def work(job: Job) -> None:
            collection, leaving = find()  # again, as the job may have waited for another
            places = Places(self._catalog, collection)
            with places.change() as change:
                for root in leaving:
                    places.remove_root(change, root)
            job.removed = places.count_removed()

        find()
        return self._submit(request.collection, work)

    @handles
    def prune(self, request: Prune) -> Job:
        def work(job: Job) -> None:
            modes = self._modes(job).values()
            keys = [key for description in modes for key in description.extracts]
            job.notes = [*job.notes, *delete_retired_models(self.resources, modes)]
            prune(self.resources, keys, set(request.delete_orphans), job, self._jobs.stop)

        return self._submit("", work)

    @handles
    def list_orphans(self, request: ListOrphans) -> Orphans:
        self._ensure_removals()
        with self._catalog.read() as db:
            return orphans.list_orphans(db, request)

    @handles
    def get_orphan_thumbnail(self, request: GetOrphanThumbnail) -> Content:
        self._ensure_removals()
        with self._catalog.read() as db:
            return Content(data=orphans.read_thumbnail(db, request), media_type="image/jpeg")

    @handles
    def attach_orphan(self, request: AttachOrphan) -> PictureDetail:
        self._ensure_removals()
        with self._catalog.change() as change:
            orphans.attach_orphan(change, request)
        return self.resources.bus.ask(GetPicture(picture=request.picture))

    @handles
    def delete_orphan(self, request: DeleteOrphan) -> Done:
        self._ensure_removals()
        with self._catalog.change() as change:
            orphans.delete_orphan(change, request)
        return Done()

    @handles
    def export_user_data(self, request: ExportUserData) -> UserData:
        self._ensure_removals()
        with self._catalog.read() as db:
            return export_page(db, request)

    @handles
    def import_user_data(self, request: ImportUserData) -> UserDataReport:
        self._ensure_removals()
        with self._catalog.change() as change:
            report = PageImporter(change, request).import_page()
        if request.next is None:
            report.job = self._submit("", lambda _job: None)  # every job ends with the search for successors
        return report

    @handles
    def import_catalogue(self, request: ImportCatalogue) -> ImportReport:
        return import_catalogue(self._catalog, request)

    @handles
    def fetch_urls(self, request: FetchUrls) -> Job:
        if not (urls := named_in(request)):  # there is nothing to make, so a new name is a mistake
            with self._catalog.read() as db:
                find_collections(db, [request.collection])
        return self._submit(request.collection, lambda job: self._web_run(request, job).fetch(urls))

    @handles
    def crawl(self, request: Crawl) -> Job:
        return self._submit(request.collection, lambda job: self._web_run(request, job).crawl(request))

    @handles
    def remove_urls(self, request: RemoveUrls) -> Job:
        return self._submit(request.collection, lambda job: remove_urls(self._catalog, request, job))

    @handles
    def get_job(self, request: GetJob) -> Job:
        return self._jobs.get(request.job)

    @handles
    def list_jobs(self, request: ListJobs) -> Jobs:
        return Jobs(jobs=[job for job in self._jobs.current() if job.collection and rights.may_use(job.collection)])

    @handles
    def get_preview(self, request: GetPreview) -> Content:
        return self._originals.preview(request)

    @handles
    def read_original(self, request: ReadOriginal) -> OriginalPart:
        return self._originals.read(request)

    def close(self) -> None:
        self._jobs.close()
        if self._watcher.made:
            self._watcher.made.close()

    def _submit(self, collection: str, work: Callable[[Job], None]) -> Job:
        return self._jobs.submit(collection, work).job.model_copy()

    def _run(self, collection: int, job: Job) -> Run:
        job.state = "listing"
        return Run(self.resources, self._modes(job), collection, job, self._jobs.stop)

    def _runs(self, collection: int, job: Job) -> Runs:
        return Runs(
            lambda: self._run(collection, job),
            lambda: WebRun(self.resources, self._modes(job), collection, Fetching(), job, self._jobs.stop),
        )

    def _web_run(self, request: FetchUrls | Crawl, job: Job) -> WebRun:
        job.state = "listing"
        collection = roots.open_collection(self._catalog, request.collection, [])
        return WebRun(self.resources, self._modes(job), collection, request, job, self._jobs.stop)

    def _modes(self, job: Job) -> dict[str, Description]:
        """Those that answer. The job's notes name the others."""
        modes = {}
        for mode in self._directory.names:
            try:
                modes[mode] = self._describe(mode)
            except InklingError as error:
                job.notes = [*job.notes, mode_is_down(mode, error)]
        return modes

    def _describe(self, mode: str) -> Description:
        self._directory.forget(mode)  # its workers may have been restarted with new versions
        while True:
            try:
                return self._directory.describe(mode)
            except Unavailable:
                if time.monotonic() - self._started >= STARTUP_SECONDS or self._jobs.stop.wait(0.25):
                    raise

    def _start_watching(self) -> Watcher:
        from inkling_indexer.watcher import Watcher

        def update(collection: int, scopes: Mapping[int, Scope] | None, job: Job) -> Mapping[int, Scope] | None:
            unsettled = (run := self._run(collection, job)).update(scopes, SETTLE_SECONDS, LATE_SECONDS)
            return None if run.incomplete else unsettled

        return Watcher(self.resources, self._jobs, update)
