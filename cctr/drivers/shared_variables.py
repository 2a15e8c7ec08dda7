"""Give a shared shell each case's variables, and give it back its own afterwards."""

from collections.abc import Mapping
from itertools import count

from cctr.directives.environment import ENV
from cctr.directives.resolver import GOVERNING
from cctr.drivers.script import encode, quote
from cctr.model.settings import Settings
from cctr.model.source import Span

# A variable's name, the runner's value for it, and the place of the `%env` that gave that.
_Origin = tuple[str, str | None, Span | None]

# bash lists it as `declare -x NAME=`, and the others as `export NAME=`.
_PUT_ASIDE = (
    '{kept}=${{{name}-}}; case $__cctr_exported in *" {name}="*) {kept}_how=export;;'
    " *) {kept}_how=${{{name}+plain}};; esac; "
)
_BRING_BACK = (
    "case ${kept}_how in export) export {name}; {name}=${kept};;"
    " plain) unset {name}; {name}=${kept};; *) unset {name};; esac; "
)


class SharedVariables:
    """Only what differs from the last case's is touched, so that what a command exported stays."""

    def __init__(self, environment: Mapping[str, str], settings: Settings) -> None:
        self._environment = environment
        self._places = _places(settings)
        self._kept: dict[_Origin, str] = {}
        self._numbers = count()

    def change_to(self, environment: Mapping[str, str], settings: Settings) -> str:
        """The code that makes the change."""
        if environment is self._environment:
            return ""
        given = _places(settings)
        code, kept = "", dict[_Origin, str]()
        for name in {*self._environment, *environment}:
            old = _origin(name, self._environment, self._places)
            new = _origin(name, environment, given)
            if old == new or not (name.isascii() and name.isidentifier()):
                continue
            kept[old] = self._kept.get(old) or f"__cctr_kept_{next(self._numbers)}"
            code += _PUT_ASIDE.format(name=name, kept=kept[old])
            if new in self._kept:
                code += _BRING_BACK.format(name=name, kept=self._kept[new])
            elif name in environment:
                code += f"export {name}={quote(environment[name])}; "
            else:
                code += f"unset {name}; "
        # A refusal must come before anything is taken as sent.
        encode(code)
        self._kept |= kept
        self._environment, self._places = environment, given
        return code and f"__cctr_exported=$(export -p); {code}"


def _places(settings: Settings) -> dict[str, Span]:
    places = (directive.span for directive in settings[GOVERNING] if directive.name == "env")
    return dict(zip((variable.name for variable in settings[ENV]), places, strict=False))


def _origin(name: str, environment: Mapping[str, str], given: Mapping[str, Span]) -> _Origin:
    return name, environment.get(name), given.get(name)
