"""The names by which a variable, a header or a field says that it is secret."""

import re
from functools import lru_cache

# In any case of letters.
SECRET_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "_KEY")
_CREDENTIAL = (
    r"(?:^|[-_])(?:authorization|auth|authentication|(?:api|access|auth|secret|subscription"
    r"|functions|license)[-_]?key|credentials?|jwt|session(?:[-_]?id)?)$"
    r"|(?:token|secret|password)$|cookie$"
)
# A field called `auth`, `session` or `key` mostly holds something else, and so does a page's token.
_FIELD = (
    r"(?:token|secret|password|passwd|passphrase|jwt|authorization|sessionid"
    r"|(?:api|access|auth|secret|private|license)key)$"
)
_PLACE_IN_A_LIST = (
    r"(?:page|paging|pagination|next|prev|previous|continuation|cursor|sync|resume)token$"
)


def sounds_secret(name: str) -> bool:
    """Whether a variable of this name is secret without being declared."""
    return name.upper().endswith(SECRET_ENDINGS)


@lru_cache(maxsize=256)
def is_credential(header: str) -> bool:
    return bool(re.search(_CREDENTIAL, header.lower()))


@lru_cache(maxsize=1024)
def is_credential_field(field: str) -> bool:
    letters = re.sub("[-_.]", "", field.lower())
    return bool(re.search(_FIELD, letters)) and not re.search(_PLACE_IN_A_LIST, letters)
