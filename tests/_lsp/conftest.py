import os
from pathlib import Path

import pytest
from editor import Editor


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("editor"), dict(os.environ))
    yield editor
    assert editor.quit() == 0


@pytest.fixture
def editor(_server, project):
    """One server for many tests, each of which has a workspace of its own."""

    def move(root):
        folders = {"added": [root], "removed": [_server.root]}
        event = {
            key: [{"uri": path.as_uri(), "name": "w"} for path in paths]
            for key, paths in folders.items()
        }
        _server.notify("workspace/didChangeWorkspaceFolders", {"event": event})
        _server.root = Path(root)
        _server.published.clear()
        _server.heard.clear()

    move(project.root)
    yield _server
    _server.close(*_server.texts)
