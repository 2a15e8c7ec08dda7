"""A contract-test runner for plain-text files. The names in `__all__` are its whole Python API."""

__all__ = ["CaseResult", "Problem", "RunResult", "run"]

# Importing `typing` for this would slow every start of the command and of pytest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cctr._api import CaseResult, Problem, RunResult, run
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'cctr' has no attribute '{name}'")
        from cctr import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
