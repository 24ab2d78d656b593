"""What every message has in common."""

from typing import Annotated, Any, ClassVar, Protocol

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, GetJsonSchemaHandler

from inkling import docstrings, limits

DEFAULT_COLLECTION = "default"


class Model(BaseModel):
    # A misspelt field is refused, since ignoring it would give a wrong answer without a word.
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        defer_build=True,
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        fields = handler.resolve_ref_schema(schema).get("properties", {})
        for name, said in docstrings.of_fields(cls).items():
            fields.get(name, {}).setdefault("description", said)
        return schema


class Request[R: Model](Model):
    """Something asked of one service. `class Ask(Request[Answer])` is answered by an `Answer`."""

    service: ClassVar[str]
    timeout: ClassVar[float] = 120.0
    """Seconds that a caller waits for the reply."""
    durable: ClassVar[bool] = False
    """Work that is harmless to do twice. On a broker it waits for a worker, and outlives one that dies."""

    @classmethod
    def reply_type(cls) -> type[R]:
        generic: Any = next(base for base in cls.__mro__ if base.__name__.startswith("Request["))
        return generic.__pydantic_generic_metadata__["args"][0]


class Asker(Protocol):
    """Whatever carries requests to the services: all that a front end needs."""

    def ask[R: Model](self, request: Request[R]) -> R: ...


class Done(Model):
    """The reply to a request that has nothing to tell."""


class Content(Model):
    """The bytes of a file, or of a part of one."""

    data: bytes
    media_type: str


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS), AfterValidator(_storable)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_storable)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Revision = Annotated[int, Field(ge=0, lt=2**53)]
Names = Annotated[
    list[Name],
    Field(min_length=1, max_length=limits.COLLECTIONS),
    BeforeValidator(_listed, json_schema_input_type=Name | list[Name]),
]


class Paged(Model):
    limit: int = Field(default=50, ge=0, le=limits.HITS_PER_PAGE)
    offset: Count = 0
