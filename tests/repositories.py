"""Real git repositories for tests."""

import subprocess

import pytest


def git(project, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    done = subprocess.run(["git", *who, *arguments], cwd=project.root, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def commit(project):
    def commit(files=(), **links):
        for path, text in dict(files).items():
            project.write(path, text)
        for path, target in links.items():
            (project / path).symlink_to(target)
        for arguments in (["init"], ["add", "."], ["commit", "--allow-empty", "-m", "base"]):
            git(project, *arguments)

    return commit
