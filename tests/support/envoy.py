"""A real Envoy with the filter, configured from the shipped examples/envoy/envoy.yaml."""

import copy
import json
import re
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import yaml

from support import tokens
from support.paths import PROXY_WASM, ROOT, built
from support.process import Gateway, Process

EXAMPLE = ROOT / "examples/envoy/envoy.yaml"
PROGRAM = Path(sys.executable).with_name("envoy")
JWT_ENV = {"TOOLRAIL_JWT_PAYLOAD": "user"}
_VARIABLE_OF_FLAG = {
    "--principal-header": "TOOLRAIL_PRINCIPAL_HEADER",
    "--session-header": "TOOLRAIL_SESSION_HEADER",
}


@dataclass
class Envoy(Gateway):
    admin_url: str
    name: str

    def reports(self):
        """One for each exchange that is over, oldest first."""
        pattern = rf"wasm log {re.escape(self.name)}: toolrail report (.*)\n"
        return [json.loads(line) for line in re.findall(pattern, self.process.stderr)]

    def stats(self, prefix="wasmcustom.toolrail_"):
        """The counters and gauges whose names start with `prefix`, by the rest of their names."""
        listed = ask(self.admin_url, f"/stats?filter={prefix}")
        return {name: int(value) for name, value in re.findall(rf"(?m)^{prefix}(\S+): (\d+)$", listed.text)}


def ask(admin_url, path):
    return httpx.get(admin_url + path, trust_env=False, timeout=30)


def connection_manager(listener):
    return listener["filter_chains"][0]["filters"][0]["typed_config"]


def plugin(listener):
    filters = connection_manager(listener)["http_filters"]
    return next(each for each in filters if each["name"] == "toolrail")["typed_config"]["config"]


def route(listener):
    return connection_manager(listener)["route_config"]["virtual_hosts"][0]["routes"][0]["route"]


def listeners(config):
    return {listener["name"]: listener for listener in config["static_resources"]["listeners"]}


def cluster(name, url):
    address = {"socket_address": {"address": "127.0.0.1", "port_value": urlsplit(url).port}}
    endpoints = [{"lb_endpoints": [{"endpoint": {"address": address}}]}]
    return {"name": name, "load_assignment": {"cluster_name": name, "endpoints": endpoints}}


def services_of(policy_text):
    """The URL of each service. A policy that can't be read has none, and Envoy will say why."""
    try:
        return {name: each["url"] for name, each in yaml.safe_load(policy_text)["services"].items()}
    except (yaml.YAMLError, KeyError, TypeError):
        return {}


def verify_tokens(config):
    """An `edit` that adds the filter of examples/envoy/jwt.yaml. Envoy also needs `JWT_ENV`."""
    verifier = yaml.safe_load(EXAMPLE.with_name("jwt.yaml").read_text())
    (provider,) = verifier["typed_config"]["providers"].values()
    provider["local_jwks"] = {"inline_string": tokens.jwks(tokens.KEY)}
    for listener in listeners(config).values():
        connection_manager(listener)["http_filters"].insert(0, verifier)


def configure(policies, upstream, env):
    """The example, with a copy of its listener for each policy, and with every address on loopback."""
    config = yaml.safe_load(EXAMPLE.read_text())
    # The kernel picks the ports, since one that is free now may be taken before the filter has compiled.
    config["admin"]["address"]["socket_address"]["port_value"] = 0
    resources, urls = config["static_resources"], {"provider": upstream}
    example = resources["listeners"].pop()
    for name, policy_text in policies.items():
        listener = copy.deepcopy(example) | {"name": name}
        listener["address"]["socket_address"]["port_value"] = 0
        if prefix := urlsplit(upstream).path.rstrip("/"):
            route(listener)["prefix_rewrite"] = f"{prefix}/"
        plugin(listener)["name"] = name
        plugin(listener)["configuration"]["value"] = policy_text
        plugin(listener)["vm_config"]["code"]["local"]["filename"] = str(built(PROXY_WASM))
        plugin(listener)["vm_config"]["environment_variables"]["host_env_keys"] = list(env)
        resources["listeners"].append(listener)
        for service, url in services_of(policy_text).items():
            known = urls.setdefault(service, url)
            assert urlsplit(known).port == urlsplit(url).port, f"one Envoy has one `{service}` cluster"
    resources["clusters"] = [cluster(name, url) for name, url in urls.items()]
    return config


@contextmanager
def serve_each(policies, upstream, *flags, env=None, edit=None, workers=2):
    """One Envoy, and a gateway for each named policy. Compiling the filter takes seconds, and is shared.

    So are the stats and the clusters. `edit` changes the configuration before Envoy reads it.
    """
    env = dict(env or {})
    for flag, header in zip(flags[::2], flags[1::2], strict=True):
        env[_VARIABLE_OF_FLAG[flag]] = header
    config = configure(policies, upstream, env)
    if edit:
        edit(config)
    with tempfile.TemporaryDirectory(prefix="toolrail-") as folder:
        config_file = Path(folder, "envoy.json")
        config_file.write_text(json.dumps(config))
        options = ["-c", config_file, "--concurrency", workers, "--disable-hot-restart"]
        with Process(PROGRAM, *options, env=env, cwd=folder) as process:
            process.wait_for_line("starting main dispatch loop", timeout=120)
            admin_url = "http://" + process.wait_for_line(r"admin address: (\S+)")[1]
            process.wait_until(lambda: ask(admin_url, "/ready").is_success, "readiness")
            ports = dict(re.findall(r"(.+)::(\S+)", ask(admin_url, "/listeners").text))
            yield {
                name: Envoy(f"http://{ports[name]}", process, config_file, admin_url, name) for name in ports
            }


@contextmanager
def serve(policy_text, upstream, *flags, **options):
    """Like `support.process.serve`. The policy must hold its lists. The flags are those that name a header.

    If Envoy exits, the `TimeoutError` has its log.
    """
    with serve_each({"toolrail": policy_text}, upstream, *flags, **options) as gateways:
        yield gateways["toolrail"]
