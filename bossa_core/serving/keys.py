"""The owner's token and the visitors' access code. They are kept on disk, so that links outlive a restart."""

import functools
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from bossa_core.environment import variable
from bossa_core.errors import InputError
from bossa_core.storage.files import content_id, write_atomically
from bossa_core.storage.places import data_folder

_CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that can be misread from a projector.
_VARIABLES = {"token": "BOSSA_OWNER_TOKEN", "code": "BOSSA_ACCESS_CODE"}


@dataclass(frozen=True)
class Keys:
    """The owner's token and the access code, and the cookies that stand for them."""

    token: str
    code: str
    chosen: frozenset[str] = frozenset()  # The kinds that a person chose, which unlike random ones can be guessed.
    salt: str = ""  # Keeps a chosen token from being guessed through the cookies that are made from it.

    def cookie_name(self, kind: str) -> str:
        """This installation's own name for a cookie, since browsers share cookies between a host's ports."""
        return f"bossa-{kind}-{content_id('cookie name', self.token + self.salt)[:8]}"

    def cookie_value(self, kind: str) -> str:
        """What a browser holds once it has shown the "token" or the "code"."""
        return content_id("cookie", kind, self.token + self.salt, getattr(self, kind))

    def link(self, url: str, kind: str) -> str:
        return f"{url}{'&' if '?' in url else '?'}{urlencode({kind: getattr(self, kind)})}"

    def opens(self, kind: str, given: str) -> bool:
        """Whether `given` is the "token" or the "code"."""
        return _equal(given.strip(), getattr(self, kind))

    def remembered(self, kind: str, cookies: Mapping[str, str]) -> bool:
        """Whether these cookies show that the browser was given the "token" or the "code"."""
        return _equal(cookies.get(self.cookie_name(kind), ""), self.cookie_value(kind))


def load_keys() -> Keys:
    """The keys from the environment, or else random ones that are kept in the data folder."""
    folder = data_folder() / "keys"
    chosen = {kind: key for kind, name in _VARIABLES.items() if (key := variable(name))}
    return Keys(
        chosen.get("token") or _kept(folder / "token"),
        chosen.get("code") or _kept(folder / "code"),
        frozenset(chosen),
        _kept(folder / "token") if "token" in chosen else "",
    )


@functools.cache
def _kept(file: Path) -> str:
    try:
        if key := file.read_text(encoding="utf-8").strip():
            return key
    except OSError, ValueError:
        pass
    key = secrets.token_hex(24) if file.name == "token" else "".join(secrets.choice(_CODE_LETTERS) for _ in range(10))
    try:
        write_atomically(file, key.encode(), private=True)
    except InputError as error:
        print(f"{error} These links hold only until the server stops.")
    return key


def _equal(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
