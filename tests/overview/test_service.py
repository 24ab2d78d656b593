"""The overview end to end, and its command."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from inkling.errors import NotFound
from inkling.library import Annotate
from inkling.overview import GetOverview, GetStageOverview
from inkling.sessions import AddStages, CreateSession
from inkling_cli.main import main
from inkling_color.histogram import HISTOGRAM
from inkling_overview import reading, service
from inkling_runtime.catalog.schema import descriptors
from inkling_runtime.wiring import Settings, connect
from tests.support import CAT, index, paths, search

FOLDERS = {"poppies": ((200, 30, 30), 8), "seas": ((30, 60, 200), 6), "2019": ((40, 150, 40), 5)}
REDDISH = {"mode": "color", "text": "red"}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Three folders of one colour each, and one picture twice, indexed without the model."""
    root, random = tmp_path_factory.mktemp("overview"), np.random.default_rng(0)
    for name, (colour, count) in FOLDERS.items():
        (folder := root / "photos" / name).mkdir(parents=True)
        for number in range(count):
            pixels = (colour + random.normal(0, 15, (16, 16, 3))).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / f"{number}.png")
    (root / "photos/seas/copy.png").write_bytes((root / "photos/seas/0.png").read_bytes())
    settings = Settings(data=root / "data", model=str(root / "no-model"))
    with connect(settings) as runtime:
        index(runtime, root / "photos")
    return settings


@pytest.fixture(scope="module")
def runtime(library):
    with connect(library) as runtime:
        yield runtime


def test_without_the_model_groups_go_by_colour_and_say_so(runtime):
    overview = runtime.ask(GetOverview())
    assert [(group.label, group.size) for group in overview.groups] == [("poppies", 8), ("seas", 6), ("Group", 5)]
    assert overview.covered == overview.total == 19
    assert "by colour" in overview.notes[0]
    assert HISTOGRAM.key == reading.COLOURS


def test_a_group_is_a_stage_and_can_be_opened(runtime):
    group = runtime.ask(GetOverview(paths=True)).groups[0]
    assert sorted(paths(search(runtime, group.stage))) == sorted(group.paths)
    assert group.cover.id == group.stage.pictures[0]
    parts = runtime.ask(GetOverview(stages=[group.stage])).groups
    assert len(parts) > 1
    assert sorted(picture for part in parts for picture in part.stage.pictures) == sorted(group.stage.pictures)


def test_of_a_ranking_the_good_hits_count_but_of_a_group_all(runtime, monkeypatch):
    monkeypatch.setattr(service, "FEWEST_LEADERS", 2)
    good = runtime.ask(GetOverview(stages=[REDDISH]))
    assert (good.covered, good.total) == (8, 19)
    assert good.notes[0] == "The first 8 of 19 pictures are grouped."
    assert runtime.ask(GetOverview(stages=[REDDISH], leaders=11)).covered == 11
    seas = runtime.ask(GetOverview()).groups[1].stage
    assert runtime.ask(GetOverview(stages=[REDDISH, seas])).covered == 6


def test_a_sessions_stage_has_the_overview_of_its_chain(runtime):
    stages = [REDDISH, runtime.ask(GetOverview()).groups[1].stage]
    session = runtime.ask(AddStages(session=runtime.ask(CreateSession()).id, stages=stages))
    asked = GetStageOverview(session=session.id, node=session.current, method="ca")
    assert runtime.ask(asked) == runtime.ask(GetOverview(stages=stages, method="ca"))
    with pytest.raises(NotFound, match="no stage 99"):
        runtime.ask(GetStageOverview(session=session.id, node=99))


def test_new_keywords_name_a_group_at_once(runtime):
    tagged = runtime.ask(GetOverview()).groups[2].stage.pictures[:2]
    for keywords, label in ((["lawn"], "lawn"), ([], "Group")):
        for picture in tagged:
            runtime.ask(Annotate(picture=picture, keywords=keywords))
        assert runtime.ask(GetOverview()).groups[2].label == label


def test_an_empty_library_has_no_groups_and_undescribed_pictures_are_not_dropped(settings, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "photos/a.png")
    with connect(settings) as runtime:
        assert runtime.ask(GetOverview()).groups == []
        index(runtime, tmp_path / "photos")
        assert [(group.size, group.leftover) for group in runtime.ask(GetOverview()).groups] == [(1, False)]
        with runtime.resources.catalog.change() as change:
            change.db.execute(descriptors.delete())
        [group] = runtime.ask(GetOverview()).groups
    assert (group.label, group.size, group.leftover) == ("Not yet indexed", 1, True)


def test_the_model_names_what_it_sees(sample_library):
    with connect(sample_library) as runtime:
        overview = runtime.ask(GetOverview(paths=True))
        cat = runtime.ask(GetOverview(stages=[{"mode": "text", "text": "cat"}], leaders=1))
    assert [group.size for group in overview.groups if group.label == "figures"] == [4]
    assert overview.notes == []
    assert [(group.label.split(",")[0], group.cover.path) for group in cat.groups] == [("cat", CAT)]


def test_the_command_lists_every_path_once_and_opens_groups(library):
    def run(*words):
        return CliRunner().invoke(
            main, ["overview", "--data", library.data, *words], env={"INKLING_MODEL": library.model}
        )

    reply = json.loads(run("--json").stdout)
    assert list(reply) == ["groups"]
    assert all(list(group) == ["label", "paths"] for group in reply["groups"])
    root = library.data.parent / "photos"
    listed = sorted(path for group in reply["groups"] for path in group["paths"])
    assert listed == sorted(str(path.relative_to(root)) for path in root.glob("*/*"))
    assert "8 pictures in" in run("--color", "red", "--open", "1").stderr
    assert "cannot open group 4 of 3 groups" in run("--open", "4").stderr
