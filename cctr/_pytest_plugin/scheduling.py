"""Under pytest-xdist, keep each suite on one worker."""

from typing import Any

import pytest
from xdist.scheduler import LoadFileScheduling, LoadGroupScheduling, LoadScopeScheduling

from cctr.sources import is_source

_BY_MODE = {
    "loadscope": LoadScopeScheduling,
    "loadfile": LoadFileScheduling,
    "loadgroup": LoadGroupScheduling,
}


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> object:
    return None if config.getvalue("dist") == "each" else SuiteScheduling(config, log)


class SuiteScheduling(LoadScopeScheduling):
    """Other tests are still grouped as `--dist` says."""

    def _split_scope(self, nodeid: str) -> str:
        path = nodeid.partition("::")[0]
        if is_source(path):
            return f"cctr:{path.rpartition('/')[0]}"
        mode = _BY_MODE.get(self.config.getvalue("dist"))
        return str(mode._split_scope(self, nodeid)) if mode else nodeid
