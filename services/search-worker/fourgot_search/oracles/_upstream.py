"""An oracle's way to the web is `Upstream.read`, which caches and paces for it."""

from fourgot_search.upstreams import Upstream

__all__ = ["Upstream"]
