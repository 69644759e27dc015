"""What a provider's errors have taught, kept in Redis for the runs that follow."""

import hashlib
from contextlib import suppress

from msgspec import json
from redis.exceptions import RedisError

from fourgot import keys
from fourgot.bus import Bus
from fourgot.config.research import ProfileSettings
from fourgot_research.llm.dialect import Dialect

REMEMBER_SECONDS = 3600


async def recall_dialect(bus: Bus, profile: ProfileSettings) -> Dialect:
    with suppress(RedisError):
        if learned := await bus.redis.get(_key(profile)):
            return json.decode(learned, type=Dialect)
    return Dialect()


async def remember_dialect(bus: Bus, profile: ProfileSettings, dialect: Dialect) -> None:
    """Use does not extend its life, since a server may be upgraded."""
    if dialect != Dialect():
        with suppress(RedisError):
            saving = bus.redis.pipeline().set(_key(profile), json.encode(dialect), keepttl=True)
            await saving.expire(_key(profile), REMEMBER_SECONDS, nx=True).execute()


def _key(profile: ProfileSettings) -> str:
    identity = profile.provider, profile.base_url, profile.model, profile.context_tokens, profile.extra_body
    return keys.model_quirks(hashlib.sha256(json.encode(identity)).hexdigest()[:16])
