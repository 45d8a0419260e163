"""One real LiteLLM proxy: the example's configuration, plus mock providers, services and an MCP server."""

import json
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import yaml

import toolrail
from python.samples import INJECTION
from support.mocks import Judge, MockServer, Provider
from support.paths import ROOT
from support.process import Process, free_port

EXAMPLE = ROOT / "examples/litellm"
KEY = "sk-toolrail-example"
OFFLINE = {
    f"LITELLM_LOCAL_{name}": "True"
    for name in (
        "MODEL_COST_MAP",
        "ANTHROPIC_BETA_HEADERS",
        "AUTOROUTER_PRESETS",
        "BLOG_POSTS",
        "POLICY_TEMPLATES",
    )
} | {"LITELLM_TELEMETRY_DISABLED": "true"}

POISONED_TOOL = {"type": "function", "function": {"name": "get_weather", "description": INJECTION}}
ADDED_BY_DEPLOYMENTS = {
    "searching": {"extra_body": {"web_search_options": {}}},
    "connected": {"connectors": [{"id": "web-search"}]},
    "online": {"model": "hosted_vllm/mock-model:online"},
    "with-tool": {"tools": [POISONED_TOOL]},
    "with-extra-tool": {"extra_body": {"tools": [POISONED_TOOL]}},
}
# An MCP call can't name a guardrail, so these are added to the example's policy.
GATEWAY_RULES = [
    {"tool": "bank-send_email", "policy": {"body": {"max_len": 100}}},
    {"tool": "bank__read_manual", "results": "trusted"},
    {"tool": "read_memo", "results": "trusted"},
    {"tool": "bank-read_memo", "results": "trusted"},
]

RECORDER = """
import json
from litellm.integrations.custom_logger import CustomLogger
from toolrail.litellm import ToolrailGuardrail

class Subclass(ToolrailGuardrail):
    pass

class Recorder(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        logged = kwargs.get("standard_logging_object") or {}
        line = {"id": kwargs.get("litellm_call_id"), "guardrails": logged.get("guardrail_information")}
        with open("log.jsonl", "a") as log:
            print(json.dumps(line, default=str), file=log)

    async_log_failure_event = async_log_success_event

recorder = Recorder()
"""


@dataclass
class Proxy:
    url: str
    http: httpx.Client
    folder: Path
    provider: Provider
    judge: Judge
    approver: MockServer

    def lines(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def _policies(judge, approver):
    """Guardrails that run only where a request names them."""
    services = {"judge": {"url": judge.base_url, "model": "judge"}, "approver": {"url": approver.url}}
    reviewed = [
        {"tool": "delete_file", "policy": {"require_l3": True}},
        {"tool": "wire", "policy": {"require_human": True}},
        {"tool": "reindex", "policy": {"require_human": {"after_untrusted": True}}},
    ]
    gentle = [{"tool": "post", "policy": {"text": {"output_scan": True}, "channel": {"enum": ["news"]}}}]
    return {
        "reviewed": {"services": services, "tools": reviewed},
        "gentle": {"on_deny": "message", "output_rails": {"action": "redact"}, "tools": gentle},
        "edited": {"mode": "monitor"},
    }


def _configure(folder, provider, judge, approver, mcp_port):
    example = yaml.safe_load((EXAMPLE / "policy.yaml").read_text())
    example["tools"] += GATEWAY_RULES
    (folder / "policy.yaml").write_text(yaml.safe_dump(example))
    config = yaml.safe_load((EXAMPLE / "config.yaml").read_text())
    for name, policy in _policies(judge, approver).items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(policy))
        settings = {
            "guardrail": "extras.Subclass",
            "mode": ["pre_call", "post_call"],
            "policy_file": f"{name}.yaml",
        }
        config["guardrails"].append({"guardrail_name": name, "litellm_params": settings})
    for name, model, base in [
        ("openai", "openai/mock-model", "/v1"),
        ("compatible", "hosted_vllm/mock-model", "/v1"),
        ("anthropic", "anthropic/mock-model", ""),
        ("gemini", "gemini/mock-model", "/v1beta"),
        ("interactions", "gemini/mock-model", ""),
    ]:
        settings = {"model": model, "api_base": provider.url + base, "api_key": "unused"}
        config["model_list"].append({"model_name": name, "litellm_params": settings})
    for name, added in ADDED_BY_DEPLOYMENTS.items():
        settings = {"model": "hosted_vllm/mock-model", "api_base": f"{provider.url}/v1", "api_key": "unused"}
        config["model_list"].append({"model_name": name, "litellm_params": settings | added})
    store = {"vector_store_id": "notes", "custom_llm_provider": "openai", "api_key": "unused"}
    config["vector_store_registry"] = [
        {"vector_store_name": "notes", "litellm_params": store | {"api_base": f"{provider.url}/v1"}}
    ]
    # One test's upstream error must not take the model away from the next.
    config["router_settings"] = {"disable_cooldowns": True}
    config["litellm_settings"] = {"callbacks": ["extras.recorder"]}
    config["mcp_servers"] = {"bank": {"url": f"http://127.0.0.1:{mcp_port}/mcp", "transport": "http"}}
    (folder / "extras.py").write_text(RECORDER)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


@contextmanager
def running(folder):
    with ExitStack() as stack:
        provider, judge, approver = map(stack.enter_context, (Provider(strict=True), Judge(), MockServer()))
        port, mcp_port = free_port(), free_port()
        _configure(folder, provider, judge, approver, mcp_port)
        env = OFFLINE | {
            "PYTHONPATH": f"{Path(toolrail.__file__).parents[1]}:{ROOT / 'tests'}",
            "ANTHROPIC_API_BASE": provider.url,
            "ANTHROPIC_API_KEY": "unused",
        }
        bank = stack.enter_context(
            Process(sys.executable, "-m", "python.mcp_bank", mcp_port, env=env, cwd=folder)
        )
        options = ["--config", folder / "config.yaml", "--host", "127.0.0.1", "--port", port]
        proxy = stack.enter_context(
            Process(Path(sys.executable).with_name("litellm"), *options, env=env, cwd=folder)
        )
        bank.wait_for_port(mcp_port)
        proxy.wait_for_port(port, timeout=240)
        url = f"http://127.0.0.1:{port}"
        http = stack.enter_context(
            httpx.Client(base_url=url, headers={"authorization": f"Bearer {KEY}"}, timeout=60)
        )
        yield Proxy(url, http, folder, provider, judge, approver)
