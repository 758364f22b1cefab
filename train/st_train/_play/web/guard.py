"""Keeping other web sites away from a server on this machine."""

import ipaddress
import re
from collections.abc import Mapping

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]+))(?::\d{1,5})?")
_LOCAL = ("127.0.0.1", "localhost", "::1")
EVERY_ADDRESS = ("0.0.0.0", "::")

# The page loads nothing from elsewhere, runs no inline script, and cannot be framed.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def objection(headers: Mapping[str, str], bound_to: str) -> str | None:
    """Why a request is refused, or None.

    A site can point a name of its own at this machine, so only our own names pass as `Host`.
    A server on every address also takes any address in numbers, which no site can take over.
    """
    host = headers.get("host", "").lower()
    parts = _HOST.fullmatch(host)
    name = (parts[1] or parts[2]) if parts else ""
    if name not in (*_LOCAL, bound_to.lower()) and not (bound_to in EVERY_ADDRESS and _is_address(name)):
        return "the Host header does not name this server"
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return "the request comes from another site's page"
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
        headers.get("sec-fetch-mode") != "navigate"
    ):
        return "the request comes from another site's page"
    return None
