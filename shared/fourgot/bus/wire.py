"""What wraps a message on its way."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from msgspec import Raw, Struct, msgpack

T = TypeVar("T")

encode = msgpack.Encoder().encode


class Envelope(Struct, array_like=True):
    endpoint: str
    id: str
    reply_to: str
    request_id: str
    sent: float
    deadline: float
    body: Raw


class ReplyEnvelope(Struct, array_like=True):
    id: str
    failed: bool
    body: Raw


_decoder: Callable[[Any], msgpack.Decoder[Any]] = cache(msgpack.Decoder)


def decode(message: bytes | Raw, kind: type[T]) -> T:
    decoded: T = _decoder(kind).decode(message)
    return decoded


def encode_for_arq(job: dict[str, Any]) -> bytes:
    # arq also passes the exception of a job that expired, in a result that is never kept.
    return msgpack.encode(job, enc_hook=lambda error: type(error).__name__)
