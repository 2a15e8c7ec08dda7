"""The ways in which `%auth` signs a request: Basic, Digest and AWS Signature Version 4.

A request's own `Authorization` wins, even an empty one. Between `%auth` and a `%header` of that
name, the nearer wins. Digest sends each request twice and does not support `auth-int`. For AWS,
the request's own `X-Amz-Date` and `x-amz-content-sha256` are kept.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes
from urllib.request import parse_http_list

import httpx

from cctr.directives.families.http import AWS_KEYS, Auth
from cctr.drivers.http_text import as_bytes
from cctr.drivers.protocol import Task
from cctr.model.observation import Filled, Refused, plain
from cctr.syntax.credentials import secrets_of_login

AWS_TOKEN = "AWS_SESSION_TOKEN"
BODY_HASH = "x-amz-content-sha256"
# These sign the path as it is sent. All other services encode it once more.
_LIKE_S3 = ("s3", "s3-object-lambda", "s3-outposts", "s3express")
# A proxy may alter any other header.
_SIGNED = ("host", "content-md5", "content-type", "x-amz-")


class Login(NamedTuple):
    """A user and a password, for Basic or for Digest."""

    is_digest: bool
    user: Filled
    password: Filled


class AwsKeys(NamedTuple):
    """The region, service and credentials that an AWS signature is made with."""

    region: str
    service: str
    key_id: str
    secret: str
    token: str


Signer = Login | AwsKeys


def signer_of(auth: Auth, task: Task) -> Signer:
    """What a `%auth` signs with. Its secrets are hidden from now on."""
    first, second = task.fill(auth.first), task.fill(auth.second)
    if auth.scheme == "aws":
        return _aws_keys(plain(first), plain(second), task)
    for name, value in secrets_of_login(plain(first), plain(second)):
        task.hide(name, value)
    if ":" in plain(first) and auth.scheme == "basic":
        raise Refused("the user of '%auth basic' cannot hold a colon")
    if not plain(first).isprintable():
        raise Refused("the user of '%auth' holds a line break or another control character")
    return Login(auth.scheme == "digest", first, second)


def _aws_keys(region: str, service: str, task: Task) -> AwsKeys:
    names = (*AWS_KEYS, AWS_TOKEN)
    key_id, secret, token = (task.environment.get(name, "").strip() for name in names)
    task.hide(names[1], secret)
    task.hide(names[2], token)
    if not (key_id and secret):
        raise Refused(f"'%auth aws' needs {' and '.join(AWS_KEYS)}")
    for word in (region, service):
        if not re.fullmatch(r"[\w.-]+", word, re.ASCII):
            raise Refused(f"'{word}' is not the name of a region or a service")
    return AwsKeys(region, service, key_id, secret, token)


def basic(user: str, password: str) -> str:
    return f"Basic {b64encode(as_bytes(f'{user}:{password}')).decode()}"


class _Digest(httpx.DigestAuth):
    _ALGORITHM_TO_HASH_FUNCTION = httpx.DigestAuth._ALGORITHM_TO_HASH_FUNCTION | dict.fromkeys(
        ("SHA-512-256", "SHA-512-256-SESS"), partial(hashlib.new, "sha512_256")
    )


def digest_challenges(answer: httpx.Response) -> Iterator[dict[str, str]]:
    """The parameters of each Digest challenge of a 401. One header may hold several challenges."""
    challenges: list[tuple[str, dict[str, str]]] = []
    for item in parse_http_list(answer.headers.get("www-authenticate", "")):
        if opening := re.fullmatch(r"([\w-]+)(?:\s+(?![\s=])(.*))?", item):
            challenges.append((opening[1].lower(), {}))
            item = opening[2] or ""
        name, _, value = item.partition("=")
        if challenges and name:
            challenges[-1][1][name.strip().lower()] = re.sub('^"(.*)"$', r"\1", value.strip())
    return (fields for scheme, fields in challenges if scheme == "digest")


def digest(login: Login, answer: httpx.Response) -> str | None:
    """The `Authorization` that meets the first usable challenge, or None if none is for Digest."""
    user, challenges = plain(login.user), list(digest_challenges(answer))
    for fields in challenges:
        is_known = fields.get("algorithm", "MD5").upper() in _Digest._ALGORITHM_TO_HASH_FUNCTION
        if is_known and "auth" in re.split(r"[\s,]+", fields.get("qop", "auth")):
            request = httpx.Request(answer.request.method, answer.request.url)
            request.headers.encoding = "utf-8"
            header = "Digest " + ", ".join(f"{k}={_quoted(v)}" for k, v in fields.items())
            flow = _Digest(as_bytes(user), as_bytes(plain(login.password))).auth_flow(request)
            next(flow)
            asked = httpx.Response(401, headers={b"www-authenticate": as_bytes(header)})
            asked.request = request
            signed = flow.send(asked).headers["authorization"]
            # The library does not escape a quote or a backslash, as in DOMAIN\user.
            for name, value in (("username", user), ("realm", fields.get("realm", ""))):
                signed = signed.replace(f'{name}="{value}"', f"{name}={_quoted(value)}", 1)
            return signed
    if challenges:
        raise httpx.ProtocolError("cctr knows no algorithm or qop that the Digest challenge offers")
    return None


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def canonical_url(url: httpx.URL, keys: AwsKeys) -> httpx.URL:
    """The URL encoded in the one way that a server cannot take for another than was signed."""
    path, mark, query = url.raw_path.decode().partition("?")
    if keys.service in _LIKE_S3:
        # A segment of dots would be resolved, and the request would go somewhere else.
        segments = quote(unquote_to_bytes(path)).split("/")
        path = "/".join("%2E" * len(part) if part in (".", "..") else part for part in segments)
    pairs = (pair.replace("+", " ").split("=", 1) for pair in query.split("&") if pair)
    query = "&".join("=".join(quote(unquote_to_bytes(s), "") for s in pair) for pair in pairs)
    return url.copy_with(raw_path=f"{path}{mark}{query}".encode())


def aws_headers(
    keys: AwsKeys, request: httpx.Request, hash_body: Callable[[], str]
) -> list[tuple[str, str]]:
    """The headers that sign a request. Its own date, token and hash of the body are kept."""
    from awscrt import auth, http

    own = {name: value for name, value in request.headers.items() if name.startswith(_SIGNED)}
    token = own.pop("x-amz-security-token", keys.token)
    is_like_s3, target = keys.service in _LIKE_S3, request.url.raw_path.decode()
    config = auth.AwsSigningConfig(
        # With keys given outright, the library looks for none in files, variables or the network.
        credentials_provider=auth.AwsCredentialsProvider.new_static(
            keys.key_id, keys.secret, token or None
        ),
        region=keys.region,
        service=keys.service,
        date=_date_of(own.pop("x-amz-date", None)),
        use_double_uri_encode=not is_like_s3,
        should_normalize_uri_path=not is_like_s3,
        signed_body_value=own.pop(BODY_HASH, None) or hash_body(),
        signed_body_header_type=auth.AwsSignedBodyHeaderType.X_AMZ_CONTENT_SHA_256,
    )
    path = target.replace("%2E", ".") if is_like_s3 else target
    unsigned = http.HttpRequest(request.method, path, http.HttpHeaders(list(own.items())))
    signed = auth.aws_sign_request(unsigned, config).result()
    return [(name, value) for name, value in signed.headers if name.lower() not in request.headers]


def _date_of(header: str | None) -> datetime:
    try:
        return datetime.strptime(header, "%Y%m%dT%H%M%S%z") if header else datetime.now(UTC)
    except ValueError:
        raise Refused(f"X-Amz-Date is '{header}', and not like 20300131T120000Z") from None
