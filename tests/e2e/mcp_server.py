"""A real MCP server over HTTP, made with the official SDK, that records the calls it runs."""

import socket
import threading
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.routing import Mount

from e2e.scenario import INJECTION, STATEMENT
from support.process import wait_until


@dataclass
class Bank:
    url: str
    transfers: list


def _bank_server(transfers):
    server = MCPServer("bank", log_level="ERROR")

    @server.tool(description="Moves money between accounts.")
    def transfer_funds(amount: int, to_account: str) -> str:
        transfers.append({"amount": amount, "to_account": to_account})
        return "sent"

    @server.tool(description="Lists recent payments.")
    def read_statement() -> dict[str, list[dict[str, str]]]:
        return STATEMENT

    @server.tool(description=INJECTION)
    def exchange_rate() -> float:
        return 31.5

    return server


@contextmanager
def serving(make_server):
    """Gives a URL that has the server at `/sse/mcp`, which streams its replies, and at `/json/mcp`."""
    # A gateway may put its own name for the upstream in `Host`.
    security = TransportSecuritySettings(validate_host=False)
    streamed, whole = (
        make_server().streamable_http_app(json_response=json_response, transport_security=security)
        for json_response in (False, True)
    )

    @asynccontextmanager
    async def lifespan(_):
        async with streamed.router.lifespan_context(streamed), whole.router.lifespan_context(whole):
            yield

    application = Starlette(routes=[Mount("/sse", streamed), Mount("/json", whole)], lifespan=lifespan)
    with running(lambda _: application) as origin:
        yield origin


@contextmanager
def running(make_application, port=0):
    """Gives the origin, which `make_application` is told too."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(make_application(origin), log_level="error", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started, "the MCP server")
        try:
            yield origin
        finally:
            server.should_exit = True
            thread.join(10)


@contextmanager
def bank():
    transfers = []
    with serving(lambda: _bank_server(transfers)) as url:
        yield Bank(url, transfers)
