"""The types of the extension module, whose source is in host/python/binding."""

from pathlib import Path

from ._types import Answer, Dialect, Verdict

class Process:
    def next_finished(self) -> tuple[int, Answer, str | None] | None: ...

class Need:
    id: int
    service: str
    body: str

class Step:
    """With neither needs nor a verdict, a stream wants its next chunk."""

    emit: bytes
    needs: list[Need]
    verdict: Verdict | None

class Call:
    def start(self, guard: Guard, need: Need, ticket: int) -> tuple[int, Answer, str | None] | None: ...
    def cancel(self) -> None: ...

class Exchange:
    def is_ready(self) -> bool: ...
    def pre_call(self, request: bytes) -> Step: ...
    def post_call(self, response: bytes) -> Step: ...
    def post_call_chunk(self, chunk: bytes, last: bool) -> Step: ...
    def resume(self, answers: list[Answer]) -> Step: ...
    def abort(self, cause: str, mid_stream: bool) -> Step: ...
    def keep_alive(self) -> bytes: ...

class Reloading:
    def __init__(
        self,
        process: Process,
        policy_file: Path | None,
        store: str | None,
        live: bool,
        local_approval: bool,
        deadline_seconds: float,
        memory_bytes: int,
        threads: int,
    ) -> None: ...
    def current(self) -> Guard: ...
    def poll(self) -> bool: ...

class Guard:
    def load_again(self, process: Process) -> Reloading: ...
    def description(self) -> str: ...
    def service_names(self) -> list[str]: ...
    def route(self, method: str, path: str) -> Dialect | None: ...
    def begin(
        self,
        dialect: Dialect,
        request_id: str,
        principal: str | None,
        claims: str | None,
        session: str | None,
        services: list[str],
        explain: bool,
    ) -> Exchange: ...
