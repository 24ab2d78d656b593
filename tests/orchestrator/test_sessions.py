from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from PIL import Image

from inkling import sessions
from inkling.errors import Invalid, NotFound
from inkling_runtime.catalog import schema
from inkling_runtime.wiring import connect
from tests.support import doodle, index, inline, painting, random_pictures, search

RED, BLUE, GREEN = ({"mode": "color", "image": inline(painting(colour))} for colour in ("red", "blue", "green"))
CLUES = [{"mode": "text", "text": "a shape"}, {"mode": "edge", "image": inline(doodle())}, RED]


class Visit:
    def __init__(self, runtime, session=None, **fields):
        self.ask = runtime.ask
        self.id = session or self.ask(sessions.CreateSession(**fields)).id

    def add(self, *stages, parent=None):
        return self.ask(sessions.AddStages(session=self.id, parent=parent, stages=stages)).current

    def results(self, node, **page):
        return self.ask(sessions.GetResults(session=self.id, node=node, **page))

    def tree(self):
        return {node.id: node.parent for node in self.ask(sessions.GetSession(session=self.id)).nodes}


@pytest.fixture
def settings(settings, database, tmp_path):
    settings = settings.model_copy(update={"database": database})
    with connect(settings) as runtime:
        index(runtime, random_pictures(tmp_path / "photos", range(12)))
    return settings


def test_going_back_paging_and_reweighting_send_nothing_to_a_mode_service(samples, overhear):
    visit, node, nodes = Visit(samples), None, []
    heard = overhear(samples)
    for clue in CLUES:
        nodes.append(node := visit.add(clue, parent=node))
    before = visit.results(node)
    assert heard
    heard.clear()
    samples.ask(sessions.UpdateSession(session=visit.id, current=nodes[0]))
    visit.results(nodes[0])
    visit.results(nodes[1], offset=5)
    samples.ask(sessions.EditStage(session=visit.id, node=nodes[1], weight=3))
    after = {hit.id: hit for hit in visit.results(node).hits}
    assert heard == []
    assert [after[hit.id].shares[1] for hit in before.hits] == pytest.approx(
        [3 * h.shares[1] for h in before.hits], abs=1e-3
    )


stages = st.builds(
    lambda clue, combine, weight: clue | {"combine": combine, "weight": weight},
    st.sampled_from(CLUES),
    st.sampled_from(["sum", "whitelist", "expand"]),
    st.sampled_from([-1, 0.5, 2]),
)


@examples(max_examples=10)
@given(st.lists(st.tuples(stages, st.integers(0, 9)), min_size=2, max_size=5))
def test_every_stage_of_a_tree_keeps_showing_what_its_chain_gives(samples, growth):
    visit, chains = Visit(samples), {None: []}
    for stage, choice in growth:
        parent = list(chains)[choice % len(chains)]
        chains[visit.add(stage, parent=parent)] = [*chains[parent], stage]
    for node in reversed(list(chains)[1:]):
        assert visit.results(node) == search(samples, *chains[node])


def test_a_tree_and_its_sketches_survive_a_restart(settings):
    with connect(settings) as runtime:
        visit = Visit(runtime)
        blue, green = visit.add(RED, BLUE), visit.add(RED, GREEN)
        before = visit.results(blue), visit.results(green)
    with connect(settings) as runtime:
        visit = Visit(runtime, visit.id)
        assert visit.tree() == {1: None, blue: 1, green: 1}
        assert (visit.results(blue), visit.results(green)) == before


def test_any_stage_can_be_edited_or_removed(runtime):
    visit = Visit(runtime)
    last = visit.add(RED, BLUE, GREEN)
    blue = runtime.ask(sessions.GetSession(session=visit.id)).nodes[1].stage.image.upload
    runtime.ask(sessions.EditStage(session=visit.id, node=1, stage=GREEN))
    assert visit.results(last) == search(runtime, GREEN, BLUE, GREEN)
    runtime.ask(sessions.RemoveStage(session=visit.id, node=2))
    assert visit.results(last) == search(runtime, GREEN, GREEN)
    with pytest.raises(NotFound):
        runtime.ask(sessions.GetUpload(upload=blue))


def test_a_stage_that_is_refused_is_not_stored(runtime):
    visit = Visit(runtime)
    with pytest.raises(Invalid, match="blank"):
        visit.add(RED, {"mode": "color", "image": inline(Image.new("RGBA", (9, 9)))})
    with pytest.raises(NotFound, match="no stage 7"):
        visit.add(RED, parent=7)
    assert visit.tree() == {}


def test_a_stage_shows_new_pictures_only_when_refreshed(runtime, tmp_path):
    visit = Visit(runtime)
    node = visit.add(RED)
    index(runtime, random_pictures(tmp_path / "photos", [20, 21]))
    assert (visit.results(node).total, visit.results(node).newer) == (12, 2)
    runtime.ask(sessions.RefreshSession(session=visit.id))
    assert (visit.results(node).total, visit.results(node).newer) == (14, 0)


def test_only_unnamed_sessions_expire(runtime):
    named, unnamed = Visit(runtime, name="kites"), Visit(runtime)
    with runtime.resources.catalog.write() as db:
        db.execute(schema.sessions.update().values(used=datetime(2000, 1, 1)))
    Visit(runtime)
    assert [session.id for session in runtime.ask(sessions.ListSessions()).sessions] == [named.id]
    with pytest.raises(NotFound):
        unnamed.tree()


def test_order_and_folding_are_stored_copied_and_used_by_default(runtime):
    visit = Visit(runtime)
    node = visit.add(RED)
    runtime.ask(sessions.UpdateSession(session=visit.id, order="oldest"))
    runtime.ask(sessions.UpdateSession(session=visit.id, fold=True))
    runtime.ask(sessions.UpdateSession(session=visit.id, name="red"))
    [saved] = runtime.ask(sessions.ListSessions()).sessions
    copy = runtime.ask(sessions.CopySession(session=visit.id))
    assert (saved.order, saved.fold) == (copy.order, copy.fold) == ("oldest", True)
    request = sessions.GetResults(session=visit.id, node=node, fold=False).with_defaults_of(saved)
    assert (request.order, request.fold) == ("oldest", False)
