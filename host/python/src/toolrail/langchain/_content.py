"""A message's content, which is a text or a list of blocks, as the guard reads it."""

import json
from collections.abc import Callable
from typing import Any

from langchain_core.messages import ToolCall

from .._conversation import Conversation
from ._run import Run

_MEDIA = ("image", "image_url", "audio", "input_audio", "video", "file", "media")


def text_of(block: Any) -> str | None:
    text = block.get("text") if isinstance(block, dict) else block
    return text if isinstance(text, str) else None


def blocks_of(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


def with_text(block: Any, text: str) -> Any:
    return {**block, "text": text} if isinstance(block, dict) else text


def edit_texts(content: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(content, list):
        return [edit_texts(block, edit) for block in content]
    text = text_of(content)
    return content if text is None else with_text(content, edit(text))


def parts_of(content: Any) -> list[Any]:
    """One value for each block. Media has only a label, since a scan could damage its base64."""
    return [
        f"[{block['type']}]" if _is_media(block) else text_of(block) or block for block in blocks_of(content)
    ]


def scan(run: Run, tool: str, content: Any, call: ToolCall | None = None) -> tuple[Any, bool]:
    """Gives the content to show, and whether that is a refusal."""
    blocks, parts = blocks_of(content), parts_of(content)
    if any(map(_is_media, blocks)):
        run.skip("file", tool)
    # Only masking reads the conversation here.
    conversation = run.conversation() if run.has_masks else Conversation()
    check = run.guard.scan_result(
        tool,
        parts[0] if len(parts) == 1 else parts,
        call_id=(call["id"] or "") if call else "",
        arguments=call["args"] if call else None,
        **conversation.evidence(),
        **run.caller,
    )
    if check.refusal:
        return json.dumps(check.refusal, ensure_ascii=False), True
    checked = [check.value] if len(parts) == 1 else check.value
    if checked == parts:
        return content, False
    if isinstance(content, str) or not isinstance(checked, list) or len(checked) != len(parts):
        return _as_text(check.value), False
    return [_rebuilt(*each) for each in zip(blocks, parts, checked, strict=True)], False


def _rebuilt(block: Any, part: Any, checked: Any) -> Any:
    if checked == part:
        return block
    if text_of(block):
        return with_text(block, _as_text(checked))
    return checked if isinstance(checked, dict) else {"type": "text", "text": _as_text(checked)}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_media(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _MEDIA and text_of(block) is None
