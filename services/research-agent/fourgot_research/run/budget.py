"""The day's model tokens. What the database cannot take, as on a full disk, stays counted in Redis."""

import asyncio
from collections import Counter
from contextlib import suppress

from redis.exceptions import RedisError

from fourgot import keys
from fourgot.bus import Bus
from fourgot.config.research import DEFAULT_PROFILE, ResearchSettings
from fourgot.messages.research import ResearchRequest
from fourgot.store.usage import Usage, person_account, profile_account, today
from fourgot_research.llm.errors import ModelError
from fourgot_research.run.record import keep_trying, logging_store_errors

INSTANCE = "instance"  # the account that all tokens count towards
PATIENCE_SECONDS = 1
KEEP_SECONDS = 2 * 86400

Allowances = dict[str, int | None]  # tokens a day, by account; 0 and None set no limit


def allowances_for(settings: ResearchSettings, profile: str, request: ResearchRequest) -> Allowances:
    """The accounts that a request to a profile's model is charged to."""
    allowances: Allowances = {INSTANCE: settings.tokens_per_day}
    if profile != DEFAULT_PROFILE:
        allowances[profile_account(profile)] = settings.profile[profile].tokens_per_day
    if request.token:
        allowances[person_account(request.token)] = request.tokens_per_day
    return allowances


class Budget:
    def __init__(self, bus: Bus, usage: Usage) -> None:
        self._bus = bus
        self._usage = usage
        self._writes: set[asyncio.Task[None]] = set()
        self._last_read: dict[str, Counter[str]] = {}  # by day, for when the database does not answer

    async def check(self, allowances: Allowances) -> None:
        """Raise ModelError if one of them is used up."""
        if not any(allowances.values()):
            return
        spent = await self._spent_today()
        for account, limit in allowances.items():
            if limit and spent[account] >= limit:
                whose = "" if account == INSTANCE else f" of {account}"
                raise ModelError(
                    "budget", f"tokens-per-day{whose} ({limit:,}) is used up until midnight UTC."
                )

    def spend(self, allowances: Allowances, tokens: int) -> None:
        write = asyncio.create_task(self._write(sorted(allowances.keys() - {INSTANCE}), tokens))
        self._writes.add(write)
        write.add_done_callback(self._writes.discard)

    async def settle(self) -> None:
        """Give the database a moment to take what has been spent."""
        if self._writes:
            await asyncio.wait(self._writes, timeout=PATIENCE_SECONDS)

    async def _spent_today(self) -> Counter[str]:
        """Tokens, by account."""
        await self.settle()
        day, spent = today(), Counter[str]()
        # Redis first: tokens that move to the database in between are then counted twice, not missed.
        with suppress(RedisError):
            unsaved = await self._bus.redis.hgetall(keys.unsaved_tokens(day))
            spent.update({account.decode(): int(tokens) for account, tokens in unsaved.items()})
        with suppress(TimeoutError), logging_store_errors():
            async with asyncio.timeout(PATIENCE_SECONDS):
                saved = {name: each.tokens for name, each in (await self._usage.by_account_today()).items()}
                self._last_read = {day: Counter({**saved, INSTANCE: await self._usage.tokens_today()})}
        return spent + self._last_read.get(day, Counter())

    async def _write(self, accounts: list[str], tokens: int) -> None:
        key = keys.unsaved_tokens(today())
        counted = await self._count_in_redis(key, accounts, tokens)
        if await keep_trying(lambda: self._usage.add(accounts, tokens=tokens)) and counted:
            await self._count_in_redis(key, accounts, -tokens)

    async def _count_in_redis(self, key: str, accounts: list[str], tokens: int) -> bool:
        pipeline = self._bus.redis.pipeline()
        for account in (INSTANCE, *accounts):
            pipeline.hincrby(key, account, tokens)
        try:
            await pipeline.expire(key, KEEP_SECONDS).execute()
        except RedisError:
            return False
        return True
