"""Send a request, answer its challenge, follow its redirects and read its answer.

If a kept connection turns out to be closed, only a GET, HEAD, OPTIONS or TRACE is sent again. A
redirect to another origin takes along only the headers that cannot be credentials, and no client
certificate.
"""

import hashlib
import os
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import NamedTuple
from urllib.parse import urljoin

import httpcore
import httpx

from cctr._version import VERSION
from cctr.drivers.http.auth import AwsKeys, Login, aws_headers, basic, canonical_url, digest
from cctr.drivers.http.compose import KEPT_BYTES, OutgoingRequest, Payload
from cctr.drivers.http.connections import GivenUp, Pool, RequestDeadline, Route, origin_of, route_to
from cctr.drivers.http.cookies import Jar
from cctr.drivers.http.reading import ACCEPTED, Extent, Reading
from cctr.drivers.http_text import as_bytes
from cctr.drivers.output import problem
from cctr.model.observation import Cause, Refused, plain
from cctr.model.secret_names import is_credential
from cctr.process.child import Limits
from cctr.syntax.credentials import credentials_in

MOST_REDIRECTS = 20
# Any other header may be a credential, under whatever name the API gives it.
_HARMLESS = ("accept", "cache-control", "content-", "range", "user-agent")


def redirected(
    first: OutgoingRequest, last: OutgoingRequest, answer: httpx.Response
) -> OutgoingRequest | None:
    """The next request after `last`, or None if the answer leads to no web address."""
    if not answer.has_redirect_location:
        return None
    location = answer.headers["location"]
    try:
        url = httpx.URL(urljoin(str(last.url), location))
    except (httpx.InvalidURL, ValueError) as error:
        raise httpx.RemoteProtocolError(f"it redirects to '{location}': {error}") from None
    if url.scheme not in ("http", "https"):
        return None
    method, payload, status = last.method, last.payload, answer.status_code
    if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
        method, payload = "GET", Payload()
    is_home, was_home = (origin_of(each) == origin_of(first.url) for each in (url, last.url))
    if is_home and not was_home:
        # Another origin chose this address, so the case's credentials do not come back with it.
        headers = tuple(header for header in first.headers if not is_credential(header[0]))
    else:
        headers = last.headers
    headers = tuple(
        (name, value)
        for name, value in headers
        if (is_home or name.lower().startswith(_HARMLESS))
        and (method == first.method or not name.lower().startswith(("content-", "transfer-")))
    )
    return last._replace(
        method=method,
        url=url,
        headers=headers,
        payload=payload,
        identity=first.identity if is_home else None,
        signer=last.signer if is_home else None,
    )


class Client(NamedTuple):
    """What a case sends with. Without a `jar`, cookies are neither kept nor sent."""

    pool: Pool
    jar: Jar | None
    environment: Mapping[str, str]
    hide: Callable[[str, str], None]


class Hop(NamedTuple):
    """One request on the way, and the head of its answer if that has come."""

    message: OutgoingRequest
    route: Route
    request: httpx.Request
    answer: httpx.Response | None = None


def _handshake_headers() -> list[tuple[str, str]]:
    return [
        ("Connection", "Upgrade"),
        ("Upgrade", "websocket"),
        ("Sec-WebSocket-Version", "13"),
        ("Sec-WebSocket-Key", b64encode(os.urandom(16)).decode()),
    ]


def _proof_for(message: OutgoingRequest, answer: httpx.Response) -> str | None:
    login = message.signer
    if isinstance(login, Login) and login.is_digest and answer.status_code == 401:
        return digest(login, answer)
    return None


def _body_hash(message: OutgoingRequest, request: httpx.Request) -> str:
    """The SHA-256 of the body. A file is opened anew, since the request reads its own only once."""
    if path := message.payload.file:
        with open(os.path.join(message.directory, path), "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    assert isinstance(request.stream, httpx.SyncByteStream)
    found = hashlib.sha256()
    for piece in request.stream:
        found.update(piece)
    return found.hexdigest()


class Transfer:
    """One request with its redirects. `cause` and `problem` say if it did not end as it should."""

    def __init__(
        self, message: OutgoingRequest, client: Client, extent: Extent, limits: Limits
    ) -> None:
        self.message = message
        self.extent = extent
        self._client = client
        self._limits = limits
        self.deadline = RequestDeadline(limits)
        self.hops: list[Hop] = []
        self.reading = Reading(extent, self._show)
        self.seconds = 0.0
        self.cause: Cause | None = None
        self.problem = ""

    def run(self) -> None:
        """Send it and read the answer. Raises Refused if it cannot be sent as it is written."""
        try:
            self._follow()
        except Refused:
            raise
        except GivenUp as given_up:
            self.cause, self.problem = given_up.cause, problem(given_up.cause, self._limits)
        # The libraries' errors have no common base.
        except Exception as error:
            self.cause, self.problem = Cause.ERROR, self._explained(error)

    def _explained(self, error: Exception) -> str:
        message = self.hops[-1].message if self.hops else self.message
        text = f"{message.method} {message.address} failed: {str(error) or type(error).__name__}"
        is_dropped = isinstance(error, httpcore.ReadError | httpcore.RemoteProtocolError)
        # In TLS 1.3, a server that wants another certificate may just close the connection.
        if is_dropped and message.url.scheme == "https" and not self.hops[-1].answer:
            return f"{text} (if the server asks for a client certificate, see %cert)"
        return text

    def _follow(self) -> None:
        message: OutgoingRequest | None = self.message
        while message:
            if len(self.hops) > MOST_REDIRECTS:
                raise httpx.TooManyRedirects(f"there are more than {MOST_REDIRECTS} redirects")
            message = self._hop(message)

    def _hop(self, message: OutgoingRequest, proof: str | None = None) -> OutgoingRequest | None:
        """Send one request. The result is the next one, if it is redirected.

        `proof` is the `Authorization` that meets the server's Digest challenge.
        """
        pool, jar, environment, _ = self._client
        route = route_to(origin_of(message.url), environment, message.directory, message.identity)
        with ExitStack() as files, pool.lend(route, self.deadline) as connection:
            request = self._request(message, files)
            self._sign(request, message, proof)
            self._learn_secrets(request.headers.multi_items())
            self.hops.append(Hop(message, route, request))
            started = time.monotonic()
            with closing(connection.send(request)) as answer:
                self.hops[-1] = Hop(message, route, request, answer)
                self._learn_secrets(answer.headers.multi_items())
                if jar:
                    jar.keep(request.url, answer.headers)
                following = redirected(self.message, message, answer) if message.follows else None
                asked = None if proof else _proof_for(message, answer)
                if not (following or asked):
                    self._read(message, answer)
                self.seconds += time.monotonic() - started
        if asked:
            # The challenge is a part of signing, and no answer to the case.
            self.hops.pop()
            return self._hop(message, asked)
        return following

    def _read(self, message: OutgoingRequest, answer: httpx.Response) -> None:
        self._show(b"%d\n" % answer.status_code)
        if message.is_websocket and answer.status_code == 101:
            # Few runs open one, and its library takes long to import.
            from cctr.drivers.http.websocket import WebSocket

            self.reading.read_messages(WebSocket(answer), message.payload.messages)
        else:
            self.reading.read_body(answer)

    def _request(self, message: OutgoingRequest, files: ExitStack) -> httpx.Request:
        named, url = {name.lower() for name, _ in message.headers}, message.url
        if isinstance(message.signer, AwsKeys):
            url = canonical_url(url, message.signer)
        usual = {
            "Accept": "*/*",
            # A part of a compressed body could not be decompressed.
            "Accept-Encoding": "identity" if "range" in named else ACCEPTED,
            "User-Agent": f"cctr/{VERSION}",
            **dict(_handshake_headers() if message.is_websocket else ()),
        }
        texts = [
            *(pair for pair in usual.items() if pair[0].lower() not in named),
            *message.headers,
        ]
        headers = [(as_bytes(name), as_bytes(value)) for name, value in texts]
        if self._client.jar and "cookie" not in named:
            headers.append((b"Cookie", self._client.jar.header_for(url)))
        request = httpx.Request(
            message.method,
            url,
            headers=[(name, value) for name, value in headers if value],
            **message.payload.opened(files, message.directory),
        )
        if message.payload.size(message.directory) <= KEPT_BYTES:
            request.read()
        return request

    def _sign(self, request: httpx.Request, message: OutgoingRequest, proof: str | None) -> None:
        if isinstance(signer := message.signer, AwsKeys):
            added = aws_headers(signer, request, lambda: _body_hash(message, request))
        elif signer and not signer.is_digest:
            added = [("Authorization", basic(plain(signer.user), plain(signer.password)))]
        elif proof:
            added = [("Authorization", proof)]
        else:
            return
        added_raw = [(as_bytes(name), as_bytes(value)) for name, value in added]
        request.headers = httpx.Headers([*request.headers.raw, *added_raw])

    def _learn_secrets(self, headers: list[tuple[str, str]]) -> None:
        for name, value in credentials_in(headers):
            self._client.hide(name, value)

    def _show(self, piece: bytes) -> None:
        if self._limits.on_output:
            self._limits.on_output(0, piece)
