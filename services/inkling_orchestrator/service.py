"""The orchestrator: the one service that front ends and other programs search through."""

from collections.abc import Sequence
from datetime import date

from inkling import limits, sessions
from inkling.errors import Invalid, Unavailable
from inkling.language import Advice, Advise, GetAdvice, Understand, Understanding
from inkling.messages import Content, Done
from inkling.operations import WarmUp
from inkling.search import (
    CheckHealth,
    GetOutlines,
    Health,
    ListModes,
    ModeInfo,
    Modes,
    Outlines,
    Results,
    Search,
    Stage,
)
from inkling.sessions import Session
from inkling_orchestrator import clues, filters
from inkling_orchestrator.advice import advise
from inkling_orchestrator.language import understand
from inkling_orchestrator.plans import check_enabled, offered
from inkling_orchestrator.results import results
from inkling_orchestrator.searcher import Searcher
from inkling_orchestrator.sessions import Sessions
from inkling_orchestrator.warming import Warmer
from inkling_orchestrator.write_probe import WriteProbe
from inkling_runtime.catalog.queries import find_collections
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Describe, Outline
from inkling_runtime.registry import shard_address
from inkling_runtime.rows import ListRows, Rows
from inkling_runtime.service import Resources, Service, handles


class Orchestrator(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._bus, self._catalog = resources.bus, resources.catalog
        self._directory = Directory(self._bus)
        self._searcher = Searcher(resources, self._directory)
        self._sessions = Sessions(self._catalog)
        self._write_probe = WriteProbe(self._catalog)
        self._warmer = Warmer(self._catalog, self._directory, self._searcher)

    @handles
    def search(self, request: Search) -> Results:
        return results(
            self.resources, self._searcher.search(request.collection, request.stages, request.revision), request
        )

    @handles
    def list_rows(self, request: ListRows) -> Rows:
        found = self._searcher.search(request.collection, request.stages, request.revision)
        ranking, members = found.outcome.ranking, found.members
        rows = members.rows[ranking.first(request.limit)]
        return Rows(rows=rows, total=len(ranking.scope), good=ranking.good, revision=members.revision)

    @handles
    def get_outlines(self, request: GetOutlines) -> Outlines:
        if not self._directory.describe(request.mode).outlines:
            raise Invalid(f"the {request.mode} mode has no parts to outline")
        with self._catalog.read() as db:
            check_enabled(self._directory, request.mode, None, find_collections(db, request.collection))
        clue = clues.clue(self.resources, Stage(mode=request.mode, image=request.image))
        return self._bus.ask(Outline(clue=clue), request.mode)

    @handles
    def understand(self, request: Understand) -> Understanding:
        library = filters.Facts(self._searcher.filters, self._searcher.members(request.collection))
        return understand(request.text, request.shown, request.today or date.today(), library)

    @handles
    def advise(self, request: Advise) -> Advice:
        found = self._searcher.search(request.collection, request.stages, request.revision)
        return advise(self.resources, self._directory, found, request.stages)

    @handles
    def get_advice(self, request: GetAdvice) -> Advice:
        session = self._sessions.get(request.session)
        path = session.path_to(request.node)
        stages = [node.stage for node in path]
        return self.advise(Advise(collection=session.collection, stages=stages, revision=path[-1].revision))

    @handles
    def list_modes(self, request: ListModes) -> Modes:
        with self._catalog.read() as db:
            collections = find_collections(db, request.collection)
        modes = []
        for name in self._directory.names:
            try:
                mode = self._directory.describe(name)
                info = ModeInfo(
                    name=name,
                    summary=mode.summary,
                    inputs=mode.inputs,
                    default=mode.default.name,
                    methods=offered(self._directory, name, collections),
                    outlines=mode.outlines,
                    personal=mode.personal,
                    unavailable=next((each.error for each in self._directory.check_models(name) if each.error), None),
                )
            except Unavailable as error:
                info = ModeInfo(name=name, summary="", inputs=[], default="", methods=[], unavailable=str(error))
            modes.append(info)
        return Modes(modes=[*modes, filters.DESCRIPTION])

    @handles
    def check_health(self, request: CheckHealth) -> Health:
        self._catalog.revision()
        for mode in self._directory.names:
            self._directory.forget(mode)
            shards = self._directory.describe(mode).shards
            for pending in [self._bus.send(Describe(), shard_address(mode, shard, shards)) for shard in range(shards)]:
                pending.result()
        self._warmer.warm_up(again=False)
        self._write_probe.check()
        return Health()

    @handles
    def warm_up(self, request: WarmUp) -> Done:
        self._warmer.warm_up(request.collection, again=True)
        return Done()

    @handles
    def create_session(self, request: sessions.CreateSession) -> Session:
        with self._catalog.read() as db:
            find_collections(db, request.collection)
        return self._sessions.create(request.collection, request.name)

    @handles
    def list_sessions(self, request: sessions.ListSessions) -> sessions.Sessions:
        return sessions.Sessions(sessions=self._sessions.saved())

    @handles
    def get_session(self, request: sessions.GetSession) -> Session:
        return self._sessions.get(request.session)

    @handles
    def copy_session(self, request: sessions.CopySession) -> Session:
        return self._sessions.copy(request.session)

    @handles
    def update_session(self, request: sessions.UpdateSession) -> Session:
        return self._sessions.update(request.session, **request.model_dump(exclude={"session"}, exclude_unset=True))

    @handles
    def delete_session(self, request: sessions.DeleteSession) -> Done:
        self._sessions.delete(request.session)
        return Done()

    @handles
    def refresh_session(self, request: sessions.RefreshSession) -> Session:
        return self._sessions.refresh(request.session, self._catalog.revision())

    @handles
    def add_stages(self, request: sessions.AddStages) -> Session:
        session = self._sessions.get(request.session)
        revision = self._try(session, request.parent, request.stages, request.revision)
        return self._sessions.add(session.id, request.parent, request.stages, revision)

    @handles
    def edit_stage(self, request: sessions.EditStage) -> Session:
        session = self._sessions.get(request.session)
        node = session.path_to(request.node)[-1]
        changes = request.model_dump(include={"weight", "muted"}, exclude_none=True)
        stage = (request.stage or node.stage).model_copy(update=changes)
        if request.stage or node.stage.muted:
            self._try(session, node.parent, [stage], node.revision)
        return self._sessions.replace(session.id, node.id, stage)

    @handles
    def remove_stage(self, request: sessions.RemoveStage) -> Session:
        return self._sessions.remove(request.session, request.node)

    @handles
    def get_results(self, request: sessions.GetResults) -> Results:
        session = self._sessions.get(request.session)
        path = session.path_to(request.node)
        found = self._searcher.search(session.collection, [node.stage for node in path], path[-1].revision)
        return results(self.resources, found, request.with_defaults_of(session))

    @handles
    def get_upload(self, request: sessions.GetUpload) -> Content:
        return Content(data=clues.stored_upload(self._catalog, request.upload), media_type="image/png")

    def _try(self, session: Session, parent: int | None, stages: Sequence[Stage], revision: int | None) -> int:
        """Run stages before they are stored, so that a session never holds one that is refused."""
        chain = [*(node.stage for node in session.path_to(parent)), *stages]
        if len(chain) > limits.STAGES:
            raise Invalid(f"a chain holds at most {limits.STAGES} stages")
        return self._searcher.search(session.collection, chain, revision).members.revision
