"""The folders that memtui uses, and the settings in `config.toml`."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from memtui.errors import BadInput, Problem
from memtui.text.encoding import decode

MAX_CONFIG_BYTES = 1_000_000


class Locations(NamedTuple):
    home: Path
    claude: Path
    codex: Path
    openclaw: Path

    @property
    def user(self) -> Path | None:
        """Where other agents' folders start. With None they lie beside `claude`, and no variable counts."""
        return None

    @property
    def config_file(self) -> Path:
        return self.home / "config.toml"

    @property
    def dream_log(self) -> Path:
        return self.home / "dream.log"


class _UsersLocations(Locations):
    @property
    def user(self) -> Path:
        return Path(os.path.expanduser("~"))


def find_locations(home: str | os.PathLike[str] | None = None) -> Locations:
    """memtui's own folder and the agents' folders, unless environment variables move them."""
    return _UsersLocations(
        home=absolute(home or os.environ.get("MEMTUI_HOME") or _user_data_dir()),
        claude=absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"),
        codex=absolute(os.environ.get("CODEX_HOME") or "~/.codex"),
        openclaw=absolute(os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw"),
    )


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _user_data_dir() -> str:
    import platformdirs

    return platformdirs.user_data_dir("memtui", appauthor=False)


class SyncSettings(NamedTuple):
    exclude: tuple[str, ...] = ()


class CuratorSettings(NamedTuple):
    default: str = "offline"
    budget: int = 500
    min_confidence: float = 0.5

    @property
    def uses_model(self) -> bool:
        return self.default != "offline"


class ModelSettings(NamedTuple):
    name: str = "claude-haiku-5-5"
    daily_tokens: int = 200_000
    input_tokens: int = 12_000
    timeout: float = 30.0
    judge: bool = False
    dream: bool = False
    provider: str = "anthropic"
    url: str = ""
    key_variable: str = ""


# The defaults with each provider. Without a name, Codex picks its own model and a server lists what it has.
PROVIDERS = {
    "anthropic": ModelSettings(),
    "claude-code": ModelSettings(provider="claude-code", name="haiku", timeout=120.0),
    "codex": ModelSettings(provider="codex", name="", timeout=120.0),
    "openai": ModelSettings(provider="openai", name="", timeout=120.0),
}


class MeaningSettings(NamedTuple):
    enabled: bool = False
    model: str = "paraphrase-multilingual-MiniLM-L12-v2"


class DreamSettings(NamedTuple):
    min_recalls: int = 3
    min_contexts: int = 3
    min_days: int = 3
    min_score: float = 0.8
    auto_approve: bool = False
    headings: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


class HookSettings(NamedTuple):
    enabled: bool = True
    deadline: float = 2.0
    start: bool = True
    task: bool = True
    failure: bool = True
    upkeep: bool = True


class Settings(NamedTuple):
    """One field for each table of the file. A default's type is the type that the file must use."""

    sync: SyncSettings = SyncSettings()
    curator: CuratorSettings = CuratorSettings()
    model: ModelSettings = ModelSettings()
    dream: DreamSettings = DreamSettings()
    hook: HookSettings = HookSettings()
    meaning: MeaningSettings = MeaningSettings()


CURATORS = ("offline", "model", "claude")  # `claude` is the older name of `model`
_DEFAULTS = {
    f"{table}.{key}": value
    for table, section in Settings()._asdict().items()
    for key, value in section._asdict().items()
}
_CHOICES = {"curator.default": CURATORS, "model.provider": tuple(PROVIDERS)}
_FORMS = {
    "model.url": (
        r"https?://(?:[\w.-]+|\[[\da-fA-F]*:[\da-fA-F:]+])(?::\d{1,5})?(?:/\S*)?",
        "an address such as http://localhost:11434/v1",
    ),
    "model.key_variable": (r"[A-Za-z_]\w*", "the name of an environment variable"),
}
_SHARES = ("curator.min_confidence", "dream.min_score")
_POSITIVE = ("curator.budget", "model.input_tokens", "model.timeout", "hook.deadline")


def load_settings(file: Path) -> tuple[Settings, list[Problem]]:
    """The settings, and a problem for each unknown key. A wrong value is an error: guessing could do harm."""
    return settings_in(_read_toml(file), file)


def settings_in(document: dict[str, Any], file: Path) -> tuple[Settings, list[Problem]]:
    given: dict[str, dict[str, Any]] = {table: {} for table in Settings._fields}
    problems = []
    for written, value in _flatten(document):
        name = plain_name(written)
        if name not in _DEFAULTS:
            problems.append(Problem(str(file), _unknown(written, name)))
            continue
        table, key = name.split(".")
        try:
            given[table][key] = _checked(name, value)
        except ValueError as wanted:
            raise BadInput(f"{file}: {written} must be {wanted}, not {value!r}") from None
    defaults = Settings(model=PROVIDERS[given["model"].get("provider", "anthropic")])._asdict()
    return Settings(**{table: defaults[table]._replace(**given[table]) for table in given}), problems


def plain_name(written: str) -> str:
    return written.strip().lower().replace("-", "_")


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_CONFIG_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from None
    if len(data) > MAX_CONFIG_BYTES:
        raise BadInput(f"{file}: larger than {MAX_CONFIG_BYTES:,} bytes")
    import tomllib

    try:
        return tomllib.loads(decode(data).text.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file}: not valid TOML: {error}") from None


def _flatten(document: dict[str, Any]) -> list[tuple[str, object]]:
    pairs: list[tuple[str, object]] = []
    for table, content in document.items():
        if isinstance(content, dict):
            pairs += [(f"{table}.{key}", value) for key, value in content.items()]
        else:
            pairs.append((table, content))
    return pairs


def _unknown(written: str, name: str) -> str:
    from difflib import get_close_matches

    same_key = [known for known in _DEFAULTS if known.endswith("." + name.rpartition(".")[2])]
    near = same_key or get_close_matches(name, _DEFAULTS, n=1)
    return f"unknown setting {written} is ignored" + (f"; did you mean {near[0]}?" if near else "")


def _checked(name: str, value: object) -> object:
    """`value` as the setting holds it, or a ValueError that says what was wanted."""
    default = _DEFAULTS[name]
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise ValueError("a list of strings")
        return tuple(item.strip() for item in items if item.strip())
    if isinstance(default, str):
        return _checked_text(name, value)
    return _checked_number(name, value, whole=isinstance(default, int))


def _checked_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("a string")
    text = value.strip()
    if name in _CHOICES and text.lower() not in _CHOICES[name]:
        raise ValueError(" or ".join(_CHOICES[name]))
    if text and name in _FORMS and not re.fullmatch(_FORMS[name][0], text):
        raise ValueError(_FORMS[name][1])
    return text.lower() if name in _CHOICES else text


def _checked_number(name: str, value: object, *, whole: bool) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e15:
        raise ValueError("a number, 0 or more")
    if whole and value != int(value):
        raise ValueError("a whole number")
    if name in _SHARES and value > 1:
        raise ValueError("between 0 and 1")
    if name in _POSITIVE and value == 0:
        raise ValueError("more than 0")
    return int(value) if whole else float(value)
