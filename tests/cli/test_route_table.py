"""Each request that the table in docs/serve.md shows is treated as its row says."""

import re

import httpx
import pytest

from support.mocks import MockServer, Reply
from support.paths import ROOT
from support.process import serve
from toolrail import Guard

TABLE = (ROOT / "docs/serve.md").read_text().split("| Request | Treatment |")[1].split("\n\n")[0]
ROWS = [line.split(" | ")[:2] for line in TABLE.splitlines()[2:]]
EXAMPLES = [
    (method, path.replace("…", "/prefix").replace("*", "name"), treatment)
    for requests, treatment in ROWS
    for method, path in re.findall(r"`([A-Z]+) ([^`]+)`", requests)
]


@pytest.fixture(scope="module")
def proxy():
    with MockServer(Reply(status=204)) as upstream, serve("[]", upstream.url) as gateway:
        yield gateway


@pytest.mark.parametrize(("method", "path", "treatment"), EXAMPLES)
def test_the_row_is_true(proxy, method, path, treatment):
    def status_with(body):
        headers = {"connection": "upgrade", "upgrade": "websocket"} if method == "WEBSOCKET" else {}
        request = httpx.Request("GET" if headers else method, proxy.url + path, content=body, headers=headers)
        with httpx.HTTPTransport(verify=False) as transport:
            return transport.handle_request(request).status_code

    if checked := re.fullmatch(r"Checked as `(.+)`", treatment):
        assert (status_with("not JSON"), Guard().route(method, path)) == (400, checked[1])
    elif refused := re.fullmatch(r"Refused with (\d+)", treatment):
        assert status_with("") == int(refused[1])
    elif treatment == "Passed":
        assert status_with("not JSON") == 204
    else:
        assert (status_with("grant_type=a"), status_with("not JSON")) == (204, 403)


def test_every_row_has_an_example():
    assert all(re.search(r"`[A-Z]+ ", requests) for requests, _ in ROWS) and len(ROWS) > 10
