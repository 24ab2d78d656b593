"""Messages as AMQP bodies. Services speak MessagePack to each other; other programs may speak JSON."""

from pydantic import BaseModel, ValidationError

from inkling.errors import Invalid, TooLarge
from inkling.limits import MESSAGE_BYTES
from inkling_runtime.packing import pack, unpack

VERSION = 1
MSGPACK = "application/vnd.msgpack"
JSON = "application/json"


def encode(message: BaseModel, content_type: str) -> bytes:
    if content_type == MSGPACK:
        return pack(message.model_dump(exclude_unset=True))  # to an update, a field left out is not one set to null
    return message.model_dump_json().encode()


def check_size(body: bytes) -> None:
    if len(body) > MESSAGE_BYTES:
        raise TooLarge(f"the message is {len(body) / 2**20:.0f} MiB; the broker carries {MESSAGE_BYTES >> 20} MiB")


def decode[M: BaseModel](kind: type[M], body: bytes, content_type: str) -> M:
    try:
        return kind.model_validate(unpack(body)) if content_type == MSGPACK else kind.model_validate_json(body)
    except ValidationError as error:
        raise Invalid.explaining(error) from None
    except (ValueError, TypeError) as error:
        raise Invalid(f"the message is not MessagePack: {error}") from None
