"""The OpenAPI and AsyncAPI documents, and the API's behaviour under whatever they allow."""

import json
import re

import pytest
import schemathesis
from hypothesis import Phase
from hypothesis import settings as hypothesis_settings
from schemathesis.checks import not_a_server_error

from inkling.access import AddUser, CreateToken
from inkling.library import ListPictures
from inkling.routes import OVER_AMQP
from inkling.sessions import AddStages, CreateSession
from inkling_runtime.wiring import connect
from inkling_web import asyncapi, openapi
from inkling_web.app import create_app
from tests.conftest import new_database
from tests.support import index, random_pictures

# Transcribing would download a model; tests/speech gives it junk.
SCHEMA = schemathesis.openapi.from_dict(openapi.document()).exclude(operation_id="Transcribe")


@pytest.fixture(scope="module")
def served(tmp_path_factory, sample_library, postgres_url):
    folder = tmp_path_factory.mktemp("contracts")
    with (
        new_database(postgres_url) as database,
        connect(sample_library.model_copy(update={"data": folder / "data", "database": database})) as runtime,
    ):
        index(runtime, random_pictures(folder / "photos", range(3)), methods=["face"])
        runtime.ask(AddUser(name="chief", password="long enough", admin=True))
        token = runtime.ask(CreateToken(user="chief", label="test")).secret
        visitor = runtime.enter(token, None, trusted=False)
        session = visitor.ask(
            AddStages(session=visitor.ask(CreateSession()).id, stages=[{"mode": "color", "text": "red"}])
        )
        real = {"picture": runtime.ask(ListPictures()).pictures[0].id, "session": session.id, "node": 1}
        yield create_app(runtime, accounts=True), token, real


@SCHEMA.parametrize()
@hypothesis_settings(max_examples=12, phases=[Phase.generate])
def test_no_generated_request_gives_a_server_error(case, served):
    app, token, real = served
    if isinstance(case.body, dict):
        case.body.pop("url", None)  # which would be fetched
    if case.method != "DELETE":  # so that requests get past "not found"
        case.path_parameters.update({name: real[name] for name in case.path_parameters.keys() & real.keys()})
    case.call_and_validate(app=app, headers={"Authorization": f"Bearer {token}"}, checks=[not_a_server_error])


def test_the_asyncapi_document_has_every_request_and_no_loose_reference():
    document = asyncapi.document()
    assert set(document["operations"]) == {*OVER_AMQP, "Event"}
    for reference in set(re.findall(r'"\$ref": "#/([^"]+)"', json.dumps(document))):
        target = document
        for step in reference.split("/"):
            target = target[step]
        assert target
