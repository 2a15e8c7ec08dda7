"""The cookies that requests keep and send, by the rules of RFC 6265.

`http.cookiejar` follows Netscape's older rules, and sends a host's cookie to its subdomains too.

A request's own `Cookie` header replaces the kept ones.
"""

import math
import re
import threading
import time
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import httpx

from cctr.drivers.http.connections import is_local

_BLANKS = " \t"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DATE_TOKEN = r"[^\t -/;-@\[-`{-~]+"
# Each token of a date is the first of these that it fits and that is not found yet.
_DATE_PARTS = (
    r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?![0-9])",
    r"([0-9]{1,2})(?![0-9])",
    rf"(?i)({'|'.join(_MONTHS)})",
    r"([0-9]{2,4})(?![0-9])",
)


class _Key(NamedTuple):
    """The identity of a cookie. A new one replaces the one with the same key."""

    name: str
    domain: str
    path: str


class _Cookie(NamedTuple):
    """The value of a cookie, its expiry, and the limits on where it is sent."""

    value: str
    expiry: float
    is_host_only: bool
    is_secure: bool


class Jar:
    """One caller's cookies, the oldest first. Their bytes are kept as Latin-1 text."""

    def __init__(self, start: "Jar | None" = None) -> None:
        self._cookies: dict[_Key, _Cookie] = dict(start._cookies) if start else {}

    def keep(self, url: httpx.URL, headers: httpx.Headers) -> None:
        for name, value in headers.raw:
            if name.lower() == b"set-cookie" and (found := _parse(value.decode("latin-1"), url)):
                key, cookie = found
                self._cookies[key] = cookie
                if cookie.expiry <= time.time():
                    del self._cookies[key]

    def header_for(self, url: httpx.URL) -> bytes:
        """The value of `Cookie`. As in a browser, this machine counts as secure."""
        host, path, now = url.raw_host.decode(), _path_of(url), time.time()
        pairs = [
            (-len(key.path), f"{key.name}={cookie.value}")
            for key, cookie in self._cookies.items()
            if (host == key.domain if cookie.is_host_only else _is_within(host, key.domain))
            and (path == key.path or path.startswith(key.path.removesuffix("/") + "/"))
            and (not cookie.is_secure or url.scheme == "https" or is_local(host))
            and cookie.expiry > now
        ]
        pairs.sort(key=lambda pair: pair[0])
        return "; ".join(text for _, text in pairs).encode("latin-1")


def _path_of(url: httpx.URL) -> str:
    return url.raw_path.decode().partition("?")[0]


def _is_within(host: str, domain: str) -> bool:
    is_address = ":" in host or host.replace(".", "").isdigit()
    return host == domain or (host.endswith(f".{domain}") and not is_address)


def _pieces(header: str) -> Iterable[tuple[str, str | None]]:
    """The cookie's name and value, and then each attribute's. None stands for a missing `=`."""
    for piece in header.split(";"):
        name, has_value, value = piece.partition("=")
        yield name.strip(_BLANKS), value.strip(_BLANKS) if has_value else None


def _parse(header: str, url: httpx.URL) -> tuple[_Key, _Cookie] | None:
    """The cookie of a `Set-Cookie`, or None if it is to be ignored."""
    (name, value), *attributes = _pieces(header)
    host, usual_path = url.raw_host.decode(), _path_of(url).rpartition("/")[0] or "/"
    domain, path, is_secure, expiry, age = "", usual_path, False, math.inf, None
    for attribute, text in ((key.lower(), text or "") for key, text in attributes):
        if attribute == "expires" and (moment := _date(text)):
            expiry = moment.timestamp()
        elif attribute == "max-age" and re.fullmatch("-?[0-9]+", text):
            age = float(text)
        elif attribute == "domain" and text:
            domain = text.removeprefix(".").lower()
        elif attribute == "path":
            path = text if text.startswith("/") else usual_path
        is_secure |= attribute == "secure"
    # A name without a dot, such as com, is a public suffix, which names only that very host.
    is_host_only = "." not in domain
    is_foreign = domain not in ("", host) if is_host_only else not _is_within(host, domain)
    if not name or value is None or is_foreign:
        return None
    expiry = expiry if age is None else time.time() + age
    return _Key(name, domain or host, path), _Cookie(value, expiry, is_host_only, is_secure)


def _date(text: str) -> datetime | None:
    found: dict[str, tuple[str, ...]] = {}
    for token in re.findall(_DATE_TOKEN, text):
        for part in _DATE_PARTS:
            if part not in found and (match := re.match(part, token)):
                found[part] = match.groups()
                break
    try:
        (hour, minute, second), [day], [month], [digits] = (found[part] for part in _DATE_PARTS)
        year = int(digits) + (2000 if int(digits) < 70 else 1900 if int(digits) < 100 else 0)
        date = datetime(year, _MONTHS.index(month.lower()) + 1, int(day), tzinfo=UTC)
        moment = date.replace(hour=int(hour), minute=int(minute), second=int(second))
    except (KeyError, ValueError):
        return None
    return moment if year > 1600 else None


class Jars:
    """The cookies of a file, or of an independent case.

    Each caller in a table or a `%for` has a copy of them. A caller is the headers that a row sends
    and what it signs with. A table of one caller hands its cookies on to the later cases, and
    those of several end with it.
    """

    def __init__(self, start: Jar | None = None) -> None:
        self._kept = Jar(start)
        self._table: Hashable = None
        self._callers: dict[Hashable, Jar] = {}
        self._lock = threading.Lock()

    def of(self, table: Hashable = None, caller: Hashable = None) -> Jar:
        """The jar of a row of `table`, or without one, that of an ordinary case."""
        with self._lock:
            if table != self._table:
                if len(self._callers) == 1:
                    [self._kept] = self._callers.values()
                self._table, self._callers = table, {}
            if table is None:
                return self._kept
            if caller not in self._callers:
                self._callers[caller] = Jar(self._kept)
            return self._callers[caller]


def cookies_set(headers: httpx.Headers) -> Iterable[tuple[str, dict[str, str | bool]]]:
    """The name of each cookie that a response sets, with its value and attributes."""
    for header in headers.get_list("set-cookie"):
        (name, value), *attributes = _pieces(header)
        cookie: dict[str, str | bool] = {"secure": False, "httponly": False}
        cookie |= {key.lower(): True if text is None else text for key, text in attributes if key}
        yield name, cookie | {"value": value or ""}
