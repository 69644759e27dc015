"""Keyed hashes, with the key that all gateways of an instance share."""

import hmac
from base64 import urlsafe_b64encode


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
