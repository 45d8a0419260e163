"""A real LiteLLM proxy with a guardrail for each policy, before a provider that keeps conversations."""

import json
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

import toolrail
from python.litellm_proxy import OFFLINE, RECORDER
from support.dialects.scenario import MODEL
from support.process import Process, Server, free_port

# Real keys need a database. Here `sk-ann` is a key of the user `ann`, and `sk-service-1` belongs to no user.
# The header `x-test-key` stands for what the database would have on the key.
EXTRAS = """
from litellm.proxy._types import UserAPIKeyAuth

class McpOnly(ToolrailGuardrail):
    def should_run_guardrail(self, data, event_type):
        return "mcp" in event_type.value

async def authenticate(request, api_key):
    name = api_key.removeprefix("sk-")
    user = None if name.startswith("service") else name
    stored = json.loads(request.headers.get("x-test-key", "{}"))
    return UserAPIKeyAuth(api_key=api_key, user_id=user, user_role="internal_user", **stored)
"""


@dataclass
class Proxy(Server):
    folder: Path

    def reports_of(self, call_id, count):
        """The guardrail's last report on each of `count` requests with this id, from LiteLLM's own log."""

        def logged():
            path = self.folder / "log.jsonl"
            lines = path.read_text().split("\n")[:-1] if path.exists() else []
            return [json.loads(line) for line in lines if call_id in line]

        self.process.wait_until(lambda: len(logged()) >= count, "log line for each request", 20)
        entries = sorted((line["guardrails"][-1] for line in logged()), key=lambda entry: entry["start_time"])
        return [entry["guardrail_response"] for entry in entries]


def key_of(name, stored=None):
    return {"authorization": f"Bearer sk-{name}", "x-test-key": json.dumps(stored or {})}


def _configuration(policies, provider_url, mcp_url):
    def guardrail(name):
        settings = {
            "guardrail": "extras.Subclass",
            "mode": ["pre_call", "post_call"],
            "policy_file": f"{name}.yaml",
        }
        return {"guardrail_name": name, "litellm_params": settings}

    def model(name, provider, path, **more):
        settings = {"model": f"{provider}/{MODEL}", "api_base": provider_url + path, "api_key": "unused"}
        return {"model_name": name, "litellm_params": settings | more}

    # An MCP call can't name a guardrail.
    for_mcp = {"guardrail": "extras.McpOnly", "mode": ["pre_call", "post_call"], "default_on": True}
    return {
        "guardrails": [*map(guardrail, policies), {"guardrail_name": "mcp", "litellm_params": for_mcp}],
        "model_list": [model(MODEL, "openai", "/v1"), model("anthropic", "anthropic", "")],
        "mcp_servers": {"mail": {"url": mcp_url, "transport": "http", "allow_all_keys": True}},
        "general_settings": {"master_key": "sk-master-of-the-tests", "custom_auth": "extras.authenticate"},
        "router_settings": {"disable_cooldowns": True},
        "litellm_settings": {"callbacks": ["extras.recorder"]},
    }


@contextmanager
def running(folder, policies, provider_url, mcp_url):
    """A guardrail runs where a request names it."""
    for name, text in policies.items():
        (folder / f"{name}.yaml").write_text(text)
    (folder / "extras.py").write_text(RECORDER + EXTRAS)
    (folder / "config.yaml").write_text(yaml.safe_dump(_configuration(policies, provider_url, mcp_url)))
    port, env = free_port(), OFFLINE | {"PYTHONPATH": str(Path(toolrail.__file__).parents[1])}
    options = ["--config", folder / "config.yaml", "--host", "127.0.0.1", "--port", port]
    with Process(Path(sys.executable).with_name("litellm"), *options, env=env, cwd=folder) as process:
        process.wait_for_port(port, timeout=240)
        yield Proxy(f"http://127.0.0.1:{port}", process, folder)
