import pytest


@pytest.fixture
def folder(project, monkeypatch):
    """Writes files by path into the current directory."""
    monkeypatch.chdir(project.root)

    def write(files):
        for path, content in files.items():
            project.write(path, content)

    return write
