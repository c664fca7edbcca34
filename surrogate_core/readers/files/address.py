"""A database's URL, whose password cannot be printed or saved by accident."""

import re
from urllib.parse import quote, unquote

from surrogate_core.domain.errors import InputError

# Up to the last @, since passwords are seldom escaped as they should be.
_IN_USER = re.compile(r"(://[^:/]*):(.*)(?=@)", re.DOTALL)
_IN_OPTIONS = re.compile(r"(?<=[?&])(?:ssl)?password=([^&]*)&?", re.IGNORECASE)
_KINDS = {"sqlite": "sqlite", "duckdb": "duckdb", "postgresql": "postgresql", "postgres": "postgresql"}


class Address(str):
    """As text it lacks the password, which only `secret` has."""

    kind: str
    secret: str
    passwords: tuple[str, ...]

    def __new__(cls, url: str) -> "Address":
        if isinstance(url, Address):
            return url
        scheme, marked, rest = url.strip().partition("://")
        kind = _KINDS.get(scheme.partition("+")[0].lower())
        if not marked or kind is None or (kind != "postgresql" and not re.match("/.", rest)):
            raise InputError(
                "A database is given as sqlite:///shop.db, duckdb:///shop.duckdb or "
                "postgresql://user@host/shop.",
                "database",
            )
        url = f"{kind}://{rest}"
        address = super().__new__(cls, without_passwords(url) if kind == "postgresql" else url)
        found = _IN_OPTIONS.findall(url)
        head, mark, options = url.partition("?") if found else (url, "", "")
        found += [password for _, password in _IN_USER.findall(head)]
        head = _IN_USER.sub(lambda each: f"{each[1]}:{quote(unquote(each[2]), safe='')}", head)
        address.kind, address.secret = kind, head + mark + options
        address.passwords = tuple(filter(None, found)) if kind == "postgresql" else ()
        return address

    @property
    def file(self) -> str | None:
        """Three slashes lead a relative path, and four an absolute one."""
        return None if self.kind == "postgresql" else self.partition(":///")[2]


def without_passwords(text: str) -> str:
    text, removed = _IN_OPTIONS.subn("", text)
    return _IN_USER.sub(r"\1", text.rstrip("?&") if removed else text)
