"""Faces are off until they are asked for, and leave nothing but the typed names behind."""

import shutil
import time

import pytest
from sqlalchemy import select

from inkling.errors import Conflict, Invalid, Unavailable
from inkling.indexing import GetJob, RemoveFolders, SetMethods
from inkling.operations import FetchModels
from inkling.people import ForgetAllPeople, ListFaces, ListPeople, NameFace
from inkling.sessions import AddStages, CreateSession, GetResults
from inkling_runtime.catalog.schema import annotations, descriptors, fits
from inkling_runtime.wiring import connect
from tests.face.conftest import edition, good, ids, library_in
from tests.face.portraits import HER
from tests.indexer.album import finished
from tests.support import index, random_pictures, search

NAME = "Xanthippe"


def switch(runtime, collection="default", **fields):
    job = runtime.ask(SetMethods(collection=collection, **fields))
    while job.state not in ("done", "failed"):
        time.sleep(0.02)
        job = runtime.ask(GetJob(job=job.id))
    assert job.state == "done", job.error


def traces(runtime):
    data = runtime.resources.settings.data
    with runtime.resources.catalog.read() as db:
        keys = {
            key
            for column in (descriptors.c.key, fits.c.key, annotations.c.source)
            for key in db.scalars(select(column))
        }
    on_disk = {path.name for path in data.rglob("face-*") if "indexes" in path.parts}
    spelt = {path.name for path in data.rglob("*") if path.is_file() and NAME.encode() in path.read_bytes()}
    return {key for key in keys if key.startswith("face")} | on_disk | spelt


def list_biometric_traces(runtime):
    return {trace for trace in traces(runtime) if trace.startswith("face-")}


def use(runtime):
    """Leaves a name, a fit and indexes. Gives a stage."""
    picture = ids(runtime)["a.png"]
    runtime.ask(NameFace(picture=picture, name=NAME))
    stage = {"mode": "face", "method": "dsw", "image": {"id": picture}}
    assert good(search(runtime, stage)) == HER
    return stage


def test_faces_are_off_until_named_and_turning_them_off_erases_all_but_the_names(photos, tmp_path, database):
    with edition("plain"), connect(library_in(tmp_path, database=database)) as runtime:
        index(runtime, photos, methods=["all"])
        assert not traces(runtime)
        for ask in (ListPeople(), ListFaces(picture=ids(runtime)["a.png"])):
            with pytest.raises(Conflict, match="--methods face"):
                runtime.ask(ask)

        switch(runtime, on=["face"])
        stage, session = use(runtime), runtime.ask(CreateSession()).id
        pinned = GetResults(session=session, node=runtime.ask(AddStages(session=session, stages=[stage])).current)
        assert good(runtime.ask(pinned)) == HER
        typed = {"mode": "text", "text": f"{NAME} cup"}
        before = search(runtime, typed)
        assert good(before) >= HER and {"face", "face-cohort-v1", "face-entropy-v1"} <= traces(runtime)

        by_name = {"mode": "face", "text": NAME}
        assert good(search(runtime, by_name, revision=before.revision)) == HER

        switch(runtime, off=["face"])
        assert not list_biometric_traces(runtime)
        assert [person.name for person in runtime.ask(ListPeople()).people] == [NAME]
        with pytest.raises(Conflict, match="the face mode is off"):
            runtime.ask(pinned)
        assert good(search(runtime, typed, revision=before.revision)) & HER == {"a.png"}  # named, not inferred
        switch(runtime, on=["face"])
        assert good(search(runtime, by_name)) == HER

        switch(runtime, off=["face"])
        assert runtime.ask(ForgetAllPeople()).people == []
        assert not traces(runtime)
        switch(runtime, on=["face"])
        assert runtime.ask(ListPeople()).people == []
        with pytest.raises(Invalid, match="whose face has been named"):  # not from the stage cache either
            search(runtime, by_name, revision=before.revision)
        assert not good(search(runtime, typed, revision=before.revision)) & HER
        assert good(search(runtime, stage)) == HER


def test_names_keep_to_their_collection_and_outlive_faces_being_turned_off_in_another(photos, tmp_path):
    (tmp_path / "other").mkdir()
    shutil.copy(photos / "b.png", tmp_path / "other")
    with edition("plain"), connect(library_in(tmp_path)) as runtime:
        index(runtime, photos, methods=["face"])
        index(runtime, tmp_path / "other", collection="other", methods=["face"])
        use(runtime)
        with pytest.raises(Invalid):
            search(runtime, {"mode": "face", "text": NAME}, collection="other")
        switch(runtime, "other", off=["face"])
        assert good(search(runtime, {"mode": "face", "text": NAME})) == HER


def test_a_name_is_not_inferred_in_a_collection_that_has_faces_off(photos, tmp_path):
    with edition("plain"), connect(library_in(tmp_path)) as runtime:
        index(runtime, photos, methods=["face"])
        index(runtime, photos, collection="other")
        use(runtime)
        assert good(search(runtime, {"mode": "text", "text": NAME}, collection="other")) == {"a.png"}


def test_installing_the_extra_later_keeps_the_names_and_both_editions_are_erased(indexed, tmp_path):
    with edition("plain"):
        shutil.copytree(indexed("plain") / "data", tmp_path / "data")
        with connect(library_in(tmp_path)) as runtime:
            stage = use(runtime)
    with edition("extra"), connect(library_in(tmp_path)) as runtime:
        index(runtime)
        assert good(search(runtime, stage | {"method": "identity"})) == HER
        assert good(search(runtime, {"mode": "face", "text": NAME})) == HER
    with edition("plain"), connect(library_in(tmp_path)) as runtime:
        switch(runtime, off=["face"])
        assert not list_biometric_traces(runtime)


def test_names_of_a_removed_root_survive_turning_faces_off_in_another_collection(photos, tmp_path):
    with edition("plain"), connect(library_in(tmp_path)) as runtime:
        index(runtime, photos, methods=["face"])
        index(runtime, random_pictures(tmp_path / "other", [1]), collection="other", methods=["face"])
        use(runtime)
        finished(runtime, RemoveFolders(folders=[bytes(photos)]))
        switch(runtime, "other", off=["face"])
        index(runtime, photos)
        assert good(search(runtime, {"mode": "face", "text": NAME})) == HER


def test_a_folder_without_the_models_is_reported(tmp_path):
    with edition("extra"):
        with connect(library_in(tmp_path)) as runtime:
            runtime.ask(FetchModels(mode="face"))
        with (
            connect(library_in(tmp_path, face_models=tmp_path)) as runtime,
            pytest.raises(Unavailable, match="lacks shape_predictor_5_face_landmarks"),
        ):
            runtime.ask(FetchModels(mode="face"))
