"""The parser's cache is a pickle, and is read only if nobody else could have written it."""

import os
import pickle

import pytest

from cctr.syntax.grammars import build_parser

GRAMMAR = 'start: "a"'


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    umask = os.umask(0o002)
    build_parser(GRAMMAR)
    os.umask(umask)
    (path,) = (tmp_path / "cctr").iterdir()
    return path


def is_unpickled(monkeypatch):
    loads, load = [], pickle.load
    monkeypatch.setattr(pickle, "load", lambda file: loads.append(file) or load(file))
    assert build_parser(GRAMMAR).parse("a").data == "start"
    return bool(loads)


def test_the_users_own_cache_is_used(tables, monkeypatch):
    assert is_unpickled(monkeypatch)


@pytest.mark.parametrize("mode", [0o620, 0o602])
def test_a_file_that_others_may_write_is_replaced(tables, monkeypatch, mode):
    tables.chmod(mode)
    assert not is_unpickled(monkeypatch)
    assert is_unpickled(monkeypatch)


def test_a_directory_that_others_may_write_is_not_used(tables, monkeypatch):
    tables.parent.chmod(0o777)
    assert not is_unpickled(monkeypatch)


def test_a_link_is_not_followed(tables, monkeypatch):
    tables.symlink_to(tables.rename(tables.with_name("elsewhere")))
    assert not is_unpickled(monkeypatch)


def test_another_users_cache_is_not_used(tables, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: tables.stat().st_uid + 1)
    assert not is_unpickled(monkeypatch)
