"""The keys that have names, and the codes that xterm sends for them."""

_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_HIGH_FUNCTION_KEYS = (15, 17, 18, 19, 20, 21, 23, 24)

APPLICATION_KEYS = {name: f"\x1bO{letter}" for name, letter in _CURSOR_KEYS.items()}
KEYS = {
    "enter": "\r",
    "tab": "\t",
    "esc": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    **{name: f"\x1b[{letter}" for name, letter in _CURSOR_KEYS.items()},
    "delete": "\x1b[3~",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "shift-tab": "\x1b[Z",
    **{f"f{number}": f"\x1bO{letter}" for number, letter in enumerate("PQRS", 1)},
    **{f"f{number}": f"\x1b[{code}~" for number, code in enumerate(_HIGH_FUNCTION_KEYS, 5)},
    **{f"ctrl-{chr(code + 96)}": chr(code) for code in range(1, 27)},
    "ctrl-space": "\0",
    **{f"ctrl-{chr(code + 64)}": chr(code) for code in range(28, 32)},
}
