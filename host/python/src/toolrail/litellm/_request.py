"""A model request as its provider may get it, and the way back for the guest's edits.

LiteLLM builds the provider's request from layers: the client's members, envelopes such as `extra_body`, and
the parameters of the deployment that it picks. Which layer wins depends on the provider. So the guest
reads one request that holds them all, and each edit goes back to the layer that it belongs to.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from .._json import data_to_json
from .._types import Dialect

_Path = tuple[str, ...]

# LiteLLM mixes its own objects, credentials and a copy of the body into a request.
_LITELLM_OWN = re.compile(
    r"_?litellm_\w+|metadata|proxy_server_request|secret_fields|deployment|api_key|\w*headers?"
)
# LiteLLM or the provider reads the members of these as if they were the request's own.
_ENVELOPES = ("extra_body", "additionalModelRequestFields", "toolConfig", "chat_template_kwargs", "google")
_CONVERSATION: dict[Dialect, str] = {
    "openai-chat": "messages",
    "openai-responses": "input",
    "anthropic": "messages",
    "gemini": "contents",
    "gemini-interactions": "input",
}
# LiteLLM passes these from one API to another. The guest knows each only in the dialect that is named here.
# In the others it is shown `cached_content`, which also says that earlier turns are missing.
_CONTINUATIONS: dict[str, Dialect] = {
    "previous_response_id": "openai-responses",
    "conversation": "openai-responses",
    "thread": "anthropic",
    "previous_interaction_id": "gemini-interactions",
}
# Every deployment adds settings, such as its address. Only these members are worth a second check.
_CONTENT = {
    *_ENVELOPES,
    *_CONTINUATIONS,
    "attachments",
    "cached_content",
    "cachedContent",
    "connectors",
    "context",
    "data_sources",
    "documents",
    "enable_search",
    "files",
    "functions",
    "mcp_servers",
    "models",
    "plugins",
    "search_parameters",
    "search_results",
    "tools",
    "vector_store_ids",
    "web_search",
    "web_search_options",
}


class Uncheckable(Exception):
    """The guest can't be shown this request as the provider would get it."""


class Request:
    """`text` is what the guest reads. Raises `Uncheckable`."""

    def __init__(self, dialect: Dialect, members: dict[str, Any], earlier: dict[str, Any]) -> None:
        """`earlier` holds members that were checked before. They are evidence, and take no edits."""
        self.dialect = dialect
        self._members = members
        """As they were passed on, with the guest's edits."""
        self._found: dict[str, list[tuple[_Path | None, Any]]] = {}
        for path, layer in [(None, earlier), *_layers((), members)]:
            for name, value in layer.items():
                self._add(name, path, value)
        self._merged = {name: _merge(name, found) for name, found in self._found.items()}
        self.text = data_to_json(self._merged | self._synonyms())

    @classmethod
    def from_client(cls, dialect: Dialect, data: dict[str, Any]) -> "Request":
        """All that the client sent, since only the guest knows which keys matter."""
        members = {
            name: value
            for name, value in data.items()
            if name in _CONTENT
            or name == _CONVERSATION[dialect]
            or (not _LITELLM_OWN.fullmatch(name) and _is_json(value))
        }
        return cls(dialect, members, {})

    def for_deployment(self, data: dict[str, Any]) -> "Request | None":
        """The request with what a deployment or a fallback adds, or `None` if that is nothing."""
        added = {
            name: data[name] for name in _CONTENT if data.get(name) not in (None, self._members.get(name))
        }
        if _is_online(data.get("model")) and data["model"] != self._members.get("model"):
            added["model"] = data["model"]
        # The guest gets the first conversation as it was before redaction, which value origin needs.
        earlier, name = dict(self._merged), _CONVERSATION[self.dialect]
        if self._has_fallback_conversation() and data.get(name) not in (None, self._members.get(name)):
            added[name] = data[name]
            earlier.pop(name, None)
        return Request(self.dialect, added, earlier) if added else None

    def apply(self, edited_text: str, data: dict[str, Any]) -> None:
        """Writes only what the guest changed, so that other values keep their Python types."""
        sent, edited = json.loads(self.text), json.loads(edited_text)
        for name in sent.keys() | edited.keys():
            if edited.get(name) == sent.get(name):
                continue
            for path, value in self._shares(name, edited.get(name)):
                if path is not None:
                    _put(data, path, name, value)
                    outermost = path[0] if path else name
                    self._members[outermost] = data.get(outermost)

    def _add(self, name: str, path: _Path | None, value: object) -> None:
        if value is None or (name in _ENVELOPES and isinstance(value, Mapping)):
            return
        if name == "extra_body" and value:
            raise Uncheckable("`extra_body` is not an object")
        if path and name in _CONVERSATION.values():
            raise Uncheckable(
                f"`{'.'.join(path)}` holds `{name}`; send the conversation in the request itself"
            )
        if name == "functions" and value and self.dialect != "openai-chat":
            raise Uncheckable(f"`{name}` can be checked only in Chat Completions")
        self._found.setdefault(name, []).append((path, list(value) if isinstance(value, tuple) else value))

    def _synonyms(self) -> dict[str, str]:
        """Members that tell the guest of the outside text that it can't recognize in this dialect."""
        synonyms = {}
        for name, dialect in _CONTINUATIONS.items():
            if dialect != self.dialect and _is_on(self._merged.get(name)):
                synonyms["cached_content"] = name
        # A Gemini request of the guest's own names no model.
        if self.dialect == "gemini" and _is_online(self._merged.get("model")):
            synonyms["web_search"] = "model"
        return synonyms

    def _has_fallback_conversation(self) -> bool:
        """A client may give a fallback a conversation of its own."""
        return any(
            _holds(value, _CONVERSATION[self.dialect])
            for name, value in self._members.items()
            if name.endswith(("fallbacks", "settings_override"))
        )

    def _shares(self, name: str, edited: Any) -> list[tuple[_Path | None, Any]]:
        """Each layer's part of an edited member."""
        found = self._found.get(name, [])
        if edited is None:
            return [(path, None) for path, _ in found]
        if len(found) <= 1:
            return [(found[0][0] if found else (), edited)]
        if not isinstance(edited, list):
            return [(path, edited) for path, _ in found]
        if len(edited) != len(self._merged[name]):
            _refuse(name)
        items = iter(edited)
        return [(path, [next(items) for _ in value]) for path, value in found]


def _layers(path: _Path, members: Mapping[str, Any]) -> Iterator[tuple[_Path, Mapping[str, Any]]]:
    yield path, members
    for name in _ENVELOPES:
        if isinstance(envelope := members.get(name), Mapping):
            yield from _layers((*path, name), envelope)


def _merge(name: str, found: list[tuple[_Path | None, Any]]) -> Any:
    """Lists are joined. Otherwise the innermost layer wins, but it can't switch another's member off."""
    values = [value for _, value in found]
    if all(isinstance(value, list) for value in values):
        return [item for value in values for item in value]
    if len(values) > 1 and name in ("tools", "functions", "documents"):
        _refuse(name)
    return next(filter(_is_on, reversed(values)), values[-1])


def _refuse(name: str) -> NoReturn:
    raise Uncheckable(f"`{name}` comes from several places, and they can't be joined into one list")


def _put(members: dict[str, Any], path: _Path, name: str, value: object) -> None:
    """Copies each envelope on the way, since a deployment's is shared between requests."""
    for envelope in path:
        members[envelope] = dict(members[envelope])
        members = members[envelope]
    if value is None:
        members.pop(name, None)
    else:
        members[name] = value


def _is_on(value: object) -> bool:
    """An empty object is on: it asks for the default options."""
    return value not in (None, False, "", [])


def _is_online(model: object) -> bool:
    """OpenRouter searches the web for a model whose name has this suffix."""
    return ":online" in str(model)


def _is_json(value: object) -> bool:
    """What isn't JSON came from LiteLLM and not from the client, and can't be sent to a provider."""
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def _holds(value: object, name: str) -> bool:
    """Whether an object at any depth has this member."""
    if isinstance(value, dict):
        return name in value or _holds(list(value.values()), name)
    return isinstance(value, list) and any(_holds(item, name) for item in value)
