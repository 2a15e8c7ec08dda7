"""How a request reaches its origin: the proxy, the authorities to trust and the certificate."""

import os
import ssl
import urllib.request
from collections.abc import Mapping
from typing import NamedTuple, NoReturn

import httpx

from cctr.drivers.http.addresses import Origin, is_local
from cctr.model.observation import Refused


class Trust(NamedTuple):
    """The files that a TLS connection is made with, each by its full path or empty."""

    authorities: str
    directory: str
    certificate: str
    key: str


class Route(NamedTuple):
    """All that a connection depends on."""

    origin: Origin
    proxy: str
    trust: Trust | None


def route_to(
    origin: Origin, environment: Mapping[str, str], directory: str, identity: tuple[str, str] | None
) -> Route:
    """`identity` is a client certificate and its key. Paths start at `directory`."""
    proxy = _proxy(origin, environment)
    if origin.scheme != "https" and not proxy.startswith("https:"):
        return Route(origin, proxy, None)
    paths = []
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        path = environment.get(name) or os.environ.get(name, "")
        # The caller's own path starts where the caller stands.
        is_own = not path or path == os.environ.get(name)
        paths.append(path if is_own else os.path.join(directory, path))
    paths += [os.path.join(directory, path) for path in identity] if identity else ["", ""]
    return Route(origin, proxy, Trust(*paths))


def _proxy(origin: Origin, environment: Mapping[str, str]) -> str:
    """A proxy cannot reach this machine's services, so none is used for them."""

    def variable(kind: str) -> str:
        return environment.get(f"{kind}_proxy", environment.get(f"{kind.upper()}_PROXY", ""))

    if is_local(origin.host) or not (proxy := variable(origin.scheme) or variable("all")):
        return ""
    exempt = [entry.strip().rpartition("://")[2] for entry in variable("no").split(",")]
    bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    port = origin.port or (443 if origin.scheme == "https" else 80)
    if "*" in exempt or bypass(f"{origin.host}:{port}", {"no": ",".join(exempt)}):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def tls_context(trust: Trust | None) -> ssl.SSLContext:
    if trust is None:
        # This one trusts nobody, and spares a plain request the time to load every authority.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if trust.authorities or trust.directory:
            context = ssl.create_default_context(
                cafile=trust.authorities or None, capath=trust.directory or None
            )
        else:
            context = httpx.create_ssl_context(trust_env=False)
    except OSError as error:
        raise Refused(f"SSL_CERT_FILE {trust.authorities} cannot be used: {error}") from None
    if trust.certificate:
        context.load_cert_chain(trust.certificate, trust.key, "")
    return context


def check_identity(certificate: str, key: str, directory: str) -> None:
    """Refuse files that are not a certificate and its key."""

    def refuse_passphrase() -> NoReturn:
        raise Refused(f"the key '{key}' needs a passphrase, and %cert takes a plain key")

    paths = os.path.join(directory, certificate), os.path.join(directory, key)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(*paths, refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise Refused(f"'{key}' is not the key of the certificate '{certificate}'") from None
        cause = f"'{certificate}' and '{key}' are not a certificate and its key in PEM form"
        raise Refused(f"{cause}: {error}") from None
