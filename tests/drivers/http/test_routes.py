"""Which proxy a request goes through."""

import pytest

from cctr.drivers.http.connections import Origin, route_to


@pytest.mark.parametrize(
    ("host", "environment", "proxy"),
    [
        ("api.test", {"HTTPS_PROXY": "p:1"}, "http://p:1"),
        ("api.test", {"HTTPS_PROXY": "p:1", "https_proxy": ""}, ""),
        ("api.test", {"http_proxy": "p:1"}, ""),
        ("api.test", {"ALL_PROXY": "https://p"}, "https://p"),
        ("api.test", {"https_proxy": "p", "NO_PROXY": "other, .test"}, ""),
        ("api.test", {"https_proxy": "p", "no_proxy": "other,*"}, ""),
        ("api.test", {"https_proxy": "p", "no_proxy": "api.test:443"}, ""),
        ("api.test", {"https_proxy": "p", "no_proxy": "pi.test"}, "http://p"),
        ("10.1.2.3", {"https_proxy": "p", "no_proxy": "x/y, 10.0.0.0/8"}, ""),
        ("11.1.2.3", {"https_proxy": "p", "no_proxy": "10.0.0.0/8,fd00::/8"}, "http://p"),
        ("fd00::7", {"https_proxy": "p", "no_proxy": "fd00::/8"}, ""),
        ("fd00::7", {"https_proxy": "p", "no_proxy": "[fd00:0::7]"}, ""),
        ("::1", {"https_proxy": "p"}, ""),
        ("app.localhost", {"https_proxy": "p"}, ""),
    ],
)
def test_the_proxy_comes_from_the_environment(host, environment, proxy):
    assert route_to(Origin("https", host, None), environment, "/work", None).proxy == proxy
