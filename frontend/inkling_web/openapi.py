"""The OpenAPI document, made from the routes and their models."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from inkling.errors import Problem
from inkling.messages import Content
from inkling.routes import ROUTES, Route

_REFERENCE = "#/components/schemas/{model}"


def document() -> dict[str, Any]:
    models: list[type[BaseModel]] = [Problem, *(m for r in ROUTES for m in (r.request, r.request.reply_type()))]
    _, found = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    schemas = found["$defs"]
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.verb.lower()] = _operation(route, schemas.pop(route.request.__name__))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Inkling", "version": version("inkling")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}, {}],
    }


def _operation(route: Route, schema: dict[str, Any]) -> dict[str, Any]:
    fields, required = schema["properties"], schema.get("required", [])
    outside_the_body = route.in_path if route.has_body else list(fields)
    reply = route.request.reply_type()
    operation = {
        "operationId": route.request.__name__,
        "summary": schema["description"],
        "parameters": [
            {
                "name": name,
                "in": "path" if name in route.in_path else "query",
                "required": name in required,
                "schema": fields.pop(name),
            }
            for name in outside_the_body
        ],
        "responses": {
            str(route.status): {
                "description": "Success",
                "content": {"image/*": {}} if issubclass(reply, Content) else _json("application/json", reply),
            },
            "default": {"description": "A problem", "content": _json("application/problem+json", Problem)},
        },
    }
    if route.file:
        operation["requestBody"] = {
            "required": True,
            "description": fields[route.file]["description"],
            "content": {"audio/*": {}},
        }
    elif fields:
        body = schema | {"required": [name for name in required if name in fields]}
        operation["requestBody"] = {
            "required": bool(body["required"]),
            "content": {"application/json": {"schema": body}},
        }
    return operation


def _json(media_type: str, model: type[BaseModel]) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}}
