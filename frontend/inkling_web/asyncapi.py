"""The AsyncAPI document for the AMQP API, made from the same routes and models as the OpenAPI one."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from inkling.errors import Problem
from inkling.routes import OVER_AMQP
from inkling.submissions import Event

_TOKEN = {
    "type": "object",
    "properties": {"token": {"type": "string", "description": "An API token."}},
    "required": ["token"],
}


def document() -> dict[str, Any]:
    requests = list(OVER_AMQP.values())
    replies: list[type[BaseModel]] = list(dict.fromkeys([Problem, *(request.reply_type() for request in requests)]))
    models: list[type[BaseModel]] = [*requests, *replies, Event]
    _, found = models_json_schema([(m, "validation") for m in models], ref_template="#/components/schemas/{model}")
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Inkling over AMQP",
            "version": version("inkling"),
            "description": "A message's `type` property is its name. `inkling` stands for INKLING_QUEUE_PREFIX.",
        },
        "defaultContentType": "application/json",
        "channels": {
            "api": {
                "address": "inkling.api",
                "bindings": {"amqp": {"is": "routingKey", "exchange": {"name": "inkling.api", "type": "fanout"}}},
                "messages": {request.__name__: _message(request) | {"headers": _TOKEN} for request in requests},
            },
            "replies": {"address": "amq.rabbitmq.reply-to", "messages": {r.__name__: _message(r) for r in replies}},
            "events": {
                "address": "inkling.events.{user}",
                "parameters": {"user": {"description": "The user whose token sent the submission."}},
                "bindings": {"amqp": {"is": "queue", "queue": {"durable": True}}},
                "messages": {Event.__name__: _message(Event)},
            },
        },
        "operations": {
            **{
                request.__name__: {"action": "receive", **_on("api", request)}
                | {"reply": _on("replies", request.reply_type(), Problem)}
                for request in requests
            },
            "Event": {"action": "send", **_on("events", Event)},
        },
        "components": {"schemas": found["$defs"]},
    }


def _message(model: type[BaseModel]) -> dict[str, Any]:
    return {"name": model.__name__, "payload": {"$ref": f"#/components/schemas/{model.__name__}"}}


def _on(channel: str, *models: type[BaseModel]) -> dict[str, Any]:
    messages = [{"$ref": f"#/channels/{channel}/messages/{model.__name__}"} for model in models]
    return {"channel": {"$ref": f"#/channels/{channel}"}, "messages": messages}
