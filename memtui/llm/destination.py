"""Where a request goes. Consent and cached replies belong to one destination."""

from __future__ import annotations

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from memtui.config import ModelSettings

_CLIENTS = {"claude-code": "Claude Code", "codex": "Codex"}


class Destination(NamedTuple):
    provider: str
    server: str  # empty for a client, which has its own login

    def __str__(self) -> str:
        """Without any password that the address holds."""
        host = self.server.partition("://")[2].partition("/")[0].rpartition("@")[2]
        return _CLIENTS.get(self.provider) or host or self.provider


def destination(settings: ModelSettings) -> Destination:
    servers = {
        "anthropic": os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com",
        "openai": settings.url,
    }
    return Destination(settings.provider, servers.get(settings.provider, "").rstrip("/"))


def described(settings: ModelSettings) -> str:
    """Such as `haiku (Claude Code)`."""
    where = destination(settings)
    return f"{settings.name} ({where})" if settings.name else str(where)


def key_variable(settings: ModelSettings) -> str:
    """The variable whose key an `openai` server gets. OpenAI's own key goes unasked to OpenAI alone."""
    own = urlsplit(settings.url)[:2] == ("https", "api.openai.com")
    return settings.key_variable or ("OPENAI_API_KEY" if own else "")


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
