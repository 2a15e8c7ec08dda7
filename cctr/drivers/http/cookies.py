"""The cookies that requests keep and send."""

import threading
from collections.abc import Hashable, Iterable
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from urllib.parse import urlsplit
from urllib.request import Request

import httpx

from cctr.drivers.http.connections import is_local


class _Policy(DefaultCookiePolicy):
    """As in a browser, this machine counts as secure, and `Domain=localhost` names it."""

    def return_ok_secure(self, cookie: Cookie, request: Request) -> bool:
        return super().return_ok_secure(cookie, request) or is_local(_host(request))

    def set_ok_domain(self, cookie: Cookie, request: Request) -> bool:
        return _names_localhost(cookie, request) or super().set_ok_domain(cookie, request)

    def return_ok_domain(self, cookie: Cookie, request: Request) -> bool:
        return _names_localhost(cookie, request) or super().return_ok_domain(cookie, request)


def _host(request: Request) -> str:
    return urlsplit(request.full_url).hostname or ""


def _names_localhost(cookie: Cookie, request: Request) -> bool:
    return cookie.domain == ".localhost" and _host(request) == "localhost"


def _jar(cookies: Iterable[Cookie] = ()) -> httpx.Cookies:
    jar = CookieJar(_Policy())
    for cookie in cookies:
        jar.set_cookie(cookie)
    return httpx.Cookies(jar)


class Jars:
    """The cookies of a file, or of an independent case.

    Each caller in a table has a copy of them. A caller is the headers that a row sends. A table
    of one caller hands its cookies on to the later cases, and those of several end with it.
    """

    def __init__(self, start: httpx.Cookies | None = None) -> None:
        self._kept = _jar(start.jar if start else ())
        self._table: Hashable = None
        self._callers: dict[Hashable, httpx.Cookies] = {}
        self._lock = threading.Lock()

    def of(self, table: Hashable = None, caller: Hashable = None) -> httpx.Cookies:
        """The jar of a row of `table`, or without one, that of an ordinary case."""
        with self._lock:
            if table != self._table:
                if len(self._callers) == 1:
                    [self._kept] = self._callers.values()
                self._table, self._callers = table, {}
            if table is None:
                return self._kept
            if caller not in self._callers:
                self._callers[caller] = _jar(self._kept.jar)
            return self._callers[caller]


def cookies_set(headers: httpx.Headers) -> Iterable[tuple[str, dict[str, str | bool]]]:
    """The name of each cookie that a response sets, with its value and attributes."""
    # SimpleCookie drops a cookie with an attribute that it does not know.
    for header in headers.get_list("set-cookie"):
        (name, _, value), *attributes = (piece.partition("=") for piece in header.split(";"))
        cookie: dict[str, str | bool] = {"secure": False, "httponly": False}
        for key, is_set, text in attributes:
            if key.strip():
                cookie[key.strip().lower()] = text.strip() if is_set else True
        yield name.strip(), cookie | {"value": value.strip()}
