"""The names by which a variable or a header says that it is secret."""

import re
from functools import lru_cache

# In any case of letters.
SECRET_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "_KEY")
_CREDENTIAL = (
    r"(?:^|[-_])(?:authorization|auth|authentication|(?:api|access|auth|secret|subscription"
    r"|functions|license)[-_]?key|credentials?|jwt|session(?:[-_]?id)?)$"
    r"|(?:token|secret|password)$|cookie$"
)


@lru_cache(maxsize=256)
def is_credential(header: str) -> bool:
    return bool(re.search(_CREDENTIAL, header.lower()))
