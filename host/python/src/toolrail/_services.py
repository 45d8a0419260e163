"""Makes the HTTP calls that the guest asks for."""

import asyncio
import functools
import ipaddress
import json
import logging
import os
import socket
import subprocess
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import httpx

from ._credentials import Credentials
from ._steps import Answer, Need
from ._types import ApprovalRequest, Approver

APPROVER = "approver"
_MAX_ANSWER_BYTES = 4 * 2**20
_FAILURES = (httpx.HTTPError, httpx.InvalidURL, TimeoutError, OSError, ValueError, subprocess.SubprocessError)
_log = logging.getLogger("toolrail")


@functools.cache
def _worker(process: int) -> asyncio.AbstractEventLoop:
    """A loop of our own lets plain and async callers, on any loop, share connections and timeouts."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="toolrail-services", daemon=True).start()
    return loop


@functools.cache
def _client(process: int, *, is_direct: bool) -> httpx.AsyncClient:
    # Each call that waits for a person holds a connection, and must not starve the judge.
    limits = httpx.Limits(max_connections=None)
    # With a transport of its own, a client ignores the proxy variables and still reads `SSL_CERT_FILE`.
    transport = httpx.AsyncHTTPTransport(limits=limits) if is_direct else None
    return httpx.AsyncClient(timeout=None, limits=limits, transport=transport)


def _is_this_machine(host: str) -> bool:
    """A proxy would get such a service's token, and could only answer in its place."""
    host = host.lower().removesuffix(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        # `inet_aton` also reads the short forms that a resolver takes, such as `127.1`.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


class Services:
    def __init__(self, described: dict[str, dict[str, Any]]) -> None:
        self._urls: dict[str, str] = {name: settings["url"] for name, settings in described.items()}
        self._credentials = {name: Credentials(name, settings) for name, settings in described.items()}
        self.names = list(described)

    def ask(self, needs: Sequence[Need], approver: Approver | None) -> Future[list[Answer]]:
        async def answer(need: Need) -> Answer:
            if approver and need.service == APPROVER and APPROVER not in self._urls:
                return await asyncio.to_thread(_ask_locally, need, approver)
            return await self._call(need)

        async def answer_all() -> list[Answer]:
            return await asyncio.gather(*map(answer, needs))

        return asyncio.run_coroutine_threadsafe(answer_all(), _worker(os.getpid()))

    async def _call(self, need: Need) -> Answer:
        await asyncio.sleep(need.delay_ms / 1000)
        started = time.monotonic()
        status: int | None
        try:
            async with asyncio.timeout(need.timeout_ms / 1000):
                status, body = await self._post(need, renew=False)
                if status == 401 and self._credentials[need.service].is_renewable:
                    status, body = await self._post(need, renew=True)
        except _FAILURES as error:
            # Only the kind: httpx quotes a header that it refuses, token and all.
            _log.warning("the call to the `%s` service failed: %s", need.service, type(error).__name__)
            status, body = None, ""
        return Answer(need.id, status, body, round((time.monotonic() - started) * 1000))

    async def _post(self, need: Need, *, renew: bool) -> tuple[int, str]:
        headers = await self._credentials[need.service].headers(renew=renew)
        headers["content-type"] = "application/json"
        url = self._urls[need.service] + need.path
        client = _client(os.getpid(), is_direct=_is_this_machine(httpx.URL(url).host))
        async with client.stream("POST", url, content=need.body, headers=headers) as response:
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_ANSWER_BYTES:
                    return response.status_code, ""
        return response.status_code, body.decode(errors="replace")


def _ask_locally(need: Need, approver: Approver) -> Answer:
    asked = json.loads(need.body)
    approval = approver(
        ApprovalRequest(asked["tool"], asked["call_id"], asked["arguments"], asked["task"], asked["reasons"])
    )
    status = "approved" if approval.approved is True else "denied"
    return Answer(need.id, 200, json.dumps({"id": "local", "status": status, "decided_by": approval.by}), 0)
