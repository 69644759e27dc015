"""Reading YAML settings so as to know which were left over, and making KDL nodes that are known to load."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from kdl.types import Node

from fourgot.config import Config
from fourgot.config.decode import Entry, decode_section
from fourgot.config.values import Secret
from fourgot.errors import OperatorError
from fourgot.files import MEGABYTE, read_bytes
from fourgot.web.outbound import proxy_url
from fourgot_search.catalogue.loading import load_engines

T = TypeVar("T")


class NotCarried(Exception):
    """Says why a part of the settings has no counterpart in 4got. It never quotes a key."""


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(read_bytes(path, MEGABYTE))
    except yaml.MarkedYAMLError as error:  # its full text quotes the line, which may hold a key
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise OperatorError(f"{path}, line {line}: is not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise OperatorError(f"{path}: is not UTF-8 text; save it with that encoding") from None
    except (RecursionError, ValueError):
        raise OperatorError(f"{path}: is nested too deeply, or holds a date that does not exist") from None


class Settings:
    """A YAML mapping. Each setting is taken out as it is used."""

    def __init__(self, mapping: object, place: str = "") -> None:
        self._values = (
            {str(key): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}
        )
        self._place = place
        self._sections: dict[str, Settings] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def take(self, key: str, *kinds: type[T]) -> T | None:
        """None if it is unset. One of another kind stays, and so is listed as left over."""
        value = self._values.get(key)
        if type(value) in kinds or value is None:
            self._values.pop(key, None)
            return None if value == "" else value
        return None

    def text(self, key: str) -> str:
        value = self.take(key, str, int)
        return "" if value is None else str(value).strip()

    def peek(self, key: str) -> str:
        value = self._values.get(key)
        return value if isinstance(value, str) else ""

    def number(self, key: str) -> float | None:
        value: Any = self.take(key, int, float, str)
        try:
            return float(value) if isinstance(value, str) else value
        except ValueError:
            self._values[key] = value
            return None

    def whole_number(self, key: str) -> int | str:
        """Also one in quotes. Any other text is given as it is, for `check` to refuse."""
        text = self.text(key)
        return int(text) if text.isdecimal() else text

    def section(self, key: str) -> "Settings":
        if key not in self._sections:
            self._sections[key] = Settings(self.take(key, dict), f"{self._place}{key}.")
        return self._sections[key]

    def ignore(self, *keys: str) -> None:
        for key in keys:
            self._values.pop(key, None)

    def left_over(self) -> list[str]:
        """The names of the settings that are on, or have a value, and were not taken."""
        own = [self._place + key for key, value in self._values.items() if value]
        return own + [name for section in self._sections.values() for name in section.left_over()]


def node(name: str, *values: object) -> list[Node]:
    """A setting, or none if its value is unset."""
    return [] if values[-1] is None or values[-1] == "" else [Node(name, args=list(values))]


def block(name: str, children: list[Node], *values: object) -> list[Node]:
    return [Node(name, args=list(values), nodes=children)] if children else []


def check(setting: Node) -> None:
    """Raises NotCarried if 4got would refuse this part of 4got.kdl."""
    try:
        load_engines(decode_section(Config, [Entry(setting, Path(), setting.name)]))
    except OperatorError as error:
        raise NotCarried(str(error).removeprefix(".: ").split(": ", 1)[-1]) from None


def proxy(settings: Settings, notes: list[str], whose: str) -> str:
    """SearXNG takes one proxy, a list, or lists by protocol. 4got takes one. Raises NotCarried."""
    written: Any = settings.take("proxies", str, list, dict)
    groups = written.values() if isinstance(written, dict) else [written]
    urls = [url for group in groups for url in (group if isinstance(group, list) else [group]) if url]
    usable = [url for url in urls if isinstance(url, str) and _is_usable(url)]
    if urls and not usable:
        raise NotCarried("its proxy is not of the form http://HOST:PORT or socks5://HOST:PORT")
    if any(url != usable[0] for url in urls):
        notes.append(f"{whose}: only the first proxy is used")
    return usable[0] if usable else ""


def _is_usable(url: str) -> bool:
    try:
        return bool(proxy_url(Secret(url)))
    except OperatorError:
        return False
