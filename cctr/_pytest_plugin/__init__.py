"""The pytest plugin. Every pytest here loads this, so without `--cctr` it does nothing."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cctr", "contract tests in plain text")
    group.addoption("--cctr", action="store_true", help="Collect the cctr cases under the paths.")
    group.addoption("--cctr-strict", action="store_true", help="Like --cctr, and warnings fail.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("cctr") or config.getoption("cctr_strict"):
        config.pluginmanager.import_plugin("cctr._pytest_plugin.collect")
        if config.pluginmanager.has_plugin("xdist"):
            config.pluginmanager.import_plugin("cctr._pytest_plugin.scheduling")
