"""A real A2A server on loopback, which serves an ADK agent."""

import asyncio
import socket
from contextlib import asynccontextmanager

import httpx
import uvicorn
from a2a.client import ClientConfig, ClientFactory
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents.remote_a2a_agent import AGENT_CARD_WELL_KNOWN_PATH, RemoteA2aAgent


@asynccontextmanager
async def remote_agent(served, *, streaming=True, **options):
    """Yields the client's side of it, which is called `partner`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        app = to_a2a(served, host="127.0.0.1", port=port)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        serving = asyncio.create_task(server.serve([listener]))
        card = f"http://127.0.0.1:{port}{AGENT_CARD_WELL_KNOWN_PATH}"
        http = httpx.AsyncClient(trust_env=False)
        factory = ClientFactory(ClientConfig(httpx_client=http, streaming=streaming))
        try:
            yield RemoteA2aAgent("partner", card, httpx_client=http, a2a_client_factory=factory, **options)
        finally:
            await http.aclose()
            server.should_exit = True
            await serving
