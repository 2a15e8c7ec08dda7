"""A mock that runs in this process, for a test to call as a program would."""

from types import SimpleNamespace

import httpx
import pytest
from harness import case
from inprocess import cases_of

from cctr.drivers.mock import observe
from cctr.process.machine import Ports


@pytest.fixture
def mocking():
    """Starts a mock with these replies. The result is the mock, with a `client` for it."""
    mocks = []

    def start(replies):
        task = SimpleNamespace(
            case=cases_of(case(replies, directives=["%mock pay"]))[0],
            fill=tuple,
            namesakes=lambda name: [],
            adopt=mocks.append,
            announce=lambda mock, pid: None,
            hide=lambda name, value: None,
            learn_fields=lambda text: None,
            take_port=Ports().take,
        )
        observe(task, None)
        mocks[-1].client = httpx.Client(base_url=mocks[-1].url, trust_env=False, verify=False)
        return mocks[-1]

    yield start
    for mock in mocks:
        mock.client.close()
        mock.stop()
