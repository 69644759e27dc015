"""Keyed hashes, with the key that all gateways of an instance share."""

import hmac
import secrets
from base64 import urlsafe_b64encode

from sqlalchemy import select

from fourgot.errors import OperatorError
from fourgot.store import Database, StoreError
from fourgot.store.tables.people import signing_keys


class Signer:
    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.new(key, digestmod="sha256")  # copying it is quicker than starting afresh

    def sign(self, purpose: str, text: str) -> str:
        """24 URL-safe characters. A signature for one purpose is worthless for another."""
        mac = self._keyed.copy()
        mac.update(f"{purpose}\0{text}".encode(errors="surrogatepass"))
        return urlsafe_b64encode(mac.digest()[:18]).decode()

    def verify(self, purpose: str, text: str, signature: str) -> bool:
        return signature.isascii() and hmac.compare_digest(self.sign(purpose, text), signature)

    def signed(self, purpose: str, text: str) -> str:
        """The text with its signature, as for a cookie."""
        return f"{text}.{self.sign(purpose, text)}"

    def verified(self, purpose: str, signed: str) -> str:
        """The text of what `signed` gave. Empty for anything else."""
        text, _, signature = signed.rpartition(".")
        return text if text and self.verify(purpose, text, signature) else ""


async def signing_key(database: Database) -> bytes:
    """Made by the first gateway to ask."""
    stored = select(signing_keys.c.key).filter_by(name="gateway")
    new = database.upsert(signing_keys).values(name="gateway", key=secrets.token_bytes(32))
    try:
        if not await database.rows(stored):
            await database.execute(new.on_conflict_do_nothing())
        [row] = await database.rows(stored)
    except StoreError as error:
        raise OperatorError(f"cannot keep a signing key in {database.place}: {error}") from None
    return bytes(row.key)
