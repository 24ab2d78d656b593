from inkling_runtime import rights
from inkling_runtime.catalog.annotation_fields import build_keyword_filter
from inkling_runtime.catalog.visibility import UNRESTRICTED
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.wiring import connect
from inkling_text.spread import states, tags
from tests.text.library import say


def test_keywords_read_in_bulk_or_change_by_change_are_those_of_the_catalog(library, settings):
    def held(runtime):
        with rights.act_as(rights.Principal()):
            state = states.current(View(Shard(runtime.resources, 0, 1), runtime.resources.catalog.revision(), [1]))
        return {row: own for row in state.members.tolist() if (own := state.tags.of(row))}

    assert held(library.runtime) == {}
    library.tag("red kite", "a0 b0 c0")
    say(library.runtime, "a0", "Tags", "Smith, John; Kite", "", source="import")
    say(library.runtime, "d0", "Tags", "Kite, owl", source="import")
    assert len(held(library.runtime)) == 4
    library.tag("wing", "b0 e0", weight=0.5, box=(0, 0, 0.5, 0.5))
    library.edit("c0", remove=[{"text": "red kite"}])
    with connect(settings) as restarted, restarted.resources.catalog.read() as db:
        assert held(library.runtime) == held(restarted) == tags.read(db, build_keyword_filter(db, UNRESTRICTED))
