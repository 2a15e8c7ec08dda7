"""The request that a redirect leads to."""

from urllib.parse import urljoin

import httpx

from cctr.drivers.http.addresses import origin_of
from cctr.drivers.http.message import Message
from cctr.drivers.http.payload import Payload

MOST_REDIRECTS = 20
# Any other header may be a credential, under whatever name the API gives it.
_HARMLESS = ("accept", "cache-control", "content-", "range", "user-agent")


def redirected(first: Message, last: Message, answer: httpx.Response) -> Message | None:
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
    is_home = origin_of(url) == origin_of(first.url)
    headers = tuple(
        (name, value)
        for name, value in first.headers
        if (is_home or name.lower().startswith(_HARMLESS))
        and (method == first.method or not name.lower().startswith(("content-", "transfer-")))
    )
    identity = first.identity if is_home else None
    return first._replace(
        method=method, url=url, headers=headers, payload=payload, identity=identity
    )
