import base64
import io

import pytest
from openapi_spec_validator import validate
from PIL import Image

from inkling import limits
from inkling_runtime.wiring import connect
from inkling_web.app import create_app
from tests.support import CAT, doodle, encoded, inline


@pytest.fixture(scope="module")
def client(sample_library):
    with connect(sample_library) as runtime:
        yield create_app(runtime, host_names=["photos.example"]).test_client()


def one(mode, **fields):
    return {"stages": [{"mode": mode, **fields}]}


BLANK = inline(Image.new("RGB", (64, 64), "white"))
CLEAR = inline(Image.new("RGBA", (64, 64)))
BAD = {
    "no stages": ({"stages": []}, 422, "query is empty"),
    "no body": ({}, 422, "stages"),
    "only spaces": (one("text", text=" \n"), 422, "query is empty"),
    "white sketch": (one("edge", image=BLANK), 422, "blank"),
    "clear sketch": (one("edge", image=CLEAR), 422, "blank"),
    "clear painting": (one("color", image=CLEAR), 422, "blank"),
    "blank example": (one("example", image=CLEAR), 422, "blank"),
    "no picture": (one("example", image={"data": base64.b64encode(b"Dear diary").decode()}), 422, "picture"),
    "no base64": (one("example", image={"data": "é"}), 422, "base64"),
    "unknown id": (one("example", image={"id": "abc"}), 404, "'abc'"),
    "unknown mode": (one("smell", text="roses"), 422, "unknown mode 'smell'"),
    "muted mistake": (one("smell", text="roses", muted=True), 422, "unknown mode 'smell'"),
    "unknown method": (one("text", text="a", method="guess"), 422, "unknown method 'guess'"),
    "unknown option": (one("text", text="a", options={"hard": True}), 422, "unknown option 'hard'"),
    "wrong option": (one("edge", image=inline(doodle()), options={"mirrored": "perhaps"}), 422, "options.mirrored"),
    "wrong option for one method": (
        one("color", text="red", image=inline(doodle()), options={"turned": "perhaps"}),
        422,
        "options.turned",
    ),
    "misspelt field": (one("text", text="a", wieght=2), 422, "wieght"),
    "wrong input": (one("edge", text="a circle"), 422, "takes no text"),
    "wrong box": (one("example", image=BLANK, box=[10, 10, 50, 50]), 422, "fractions"),
    "long text": (one("text", text="a" * 9999), 422, "2000 characters"),
    "NUL": (one("text", text="a\0"), 422, "NUL"),
    "long chain": ({"stages": one("text", text="a")["stages"] * 99}, 422, "32"),
    "unknown collection": (one("text", text="a") | {"collection": "attic"}, 404, "no collection 'attic'"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_query_gets_a_problem_that_names_the_cause(client, case):
    body, status, cause = BAD[case]
    reply = client.post("/api/search", json=body)
    assert (reply.status_code, reply.mimetype, reply.json["status"]) == (status, "application/problem+json", status)
    assert cause in reply.json["detail"]


@pytest.mark.parametrize("body", ["{", "[" * 100_000, '{"limit": NaN}', b"\xff"])
def test_a_body_that_is_not_json_is_refused(client, body):
    reply = client.post("/api/search", data=body)
    assert (reply.status_code, "not JSON" in reply.json["detail"]) == (400, True)


@pytest.mark.parametrize("size", [limits.UPLOAD_BYTES + 3, limits.REQUEST_BYTES])
def test_an_oversized_upload_is_refused(client, size):
    reply = client.post("/api/search", json=one("example", image={"data": "AAAA" * (size // 3)}))
    assert (reply.status_code, "too large" in reply.json["detail"]) == (413, True)


def test_base64_may_be_wrapped_unpadded_or_a_data_url(client):
    png = encoded(doodle())
    plain = base64.b64encode(png).decode()
    forms = (
        plain,
        base64.encodebytes(png).decode(),
        base64.urlsafe_b64encode(png).decode().rstrip("="),
        f"data:image/png;base64,{plain}",
    )
    replies = [client.post("/api/search", json=one("edge", image={"data": form})).json["hits"] for form in forms]
    assert replies == [replies[0]] * 4


def test_a_session_leads_to_a_thumbnail_and_the_original(client, sample_library):
    session = f"/api/sessions/{client.post('/api/sessions').json['id']}"
    node = client.post(f"{session}/stages", json=one("text", text="a cat")).json["current"]
    (hit,) = client.get(f"{session}/stages/{node}/results?limit=1").json["hits"]
    assert Image.open(io.BytesIO(client.get(f"/api/pictures/{hit['id']}/thumbnail").data)).format == "JPEG"
    original = client.get(f"/api/pictures/{hit['id']}/original")
    assert original.data == (sample_library.data.parent / "photos" / CAT).read_bytes()
    assert original.headers["Content-Disposition"].endswith(CAT)
    assert (client.delete(session).status_code, client.get(session).status_code) == (200, 404)


def test_health_and_modes(client):
    assert client.get("/api/health").status_code == 200
    modes = {mode["name"]: mode for mode in client.get("/api/modes").json["modes"]}
    assert {"text", "example", "edge", "color"} <= set(modes)
    assert [method["name"] for method in modes["text"]["methods"]][:3] == ["blend", "meaning", "keywords"]


def test_the_openapi_document_is_valid(client):
    document = client.get("/api/openapi.json").json
    validate(document)
    body = document["paths"]["/api/search"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body["required"] == ["stages"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8080", "Origin": "http://127.0.0.1:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "photos.example", "Origin": "https://photos.example"}, 200),
        ({"Host": "rebound.example:8080"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_web_sites_are_refused(client, headers, status):
    assert client.get("/api/status", headers=headers).status_code == status
