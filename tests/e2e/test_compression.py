"""Compressed requests are read, and one that unpacks to gigabytes is refused before it has."""

import gzip
import json
import resource

import httpx
import openai
import pytest
import zstandard

from e2e.scenario import INJECTION, PLACEHOLDER, SAID, STATEMENT, http, model_says, policy, posting, result
from support.process import serve

PACKERS = {"gzip": gzip.compress, "zstd": zstandard.ZstdCompressor(write_checksum=True).compress}
each_coding = pytest.mark.parametrize("coding", PACKERS)


def send(gateway, coding, body):
    return http.request(**posting(gateway, headers={"content-encoding": coding}) | {"content": body})


def request_of(gateway, **scenario):
    return posting(gateway, **scenario)["content"].encode()


class Compressing(httpx.HTTPTransport):
    def __init__(self, coding):
        super().__init__()
        self.coding = coding

    def handle_request(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        headers["content-encoding"] = self.coding
        packed = PACKERS[self.coding](request.read())
        return super().handle_request(httpx.Request("POST", request.url, headers=headers, content=packed))


@each_coding
def test_a_result_that_the_sdk_compressed_is_scanned(gateway, provider, coding):
    provider.script(model_says())
    transport = httpx.Client(transport=Compressing(coding))
    with openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="key", http_client=transport) as client:
        reply = client.chat.completions.create(**json.loads(request_of(gateway, results=[result(STATEMENT)])))
    (seen,) = provider.requests
    assert reply.choices[0].message.content == SAID
    assert PLACEHOLDER in seen.body.decode() and INJECTION not in seen.body.decode()


@each_coding
def test_the_upstream_gets_what_was_checked_however_many_pieces_it_came_in(gateway, provider, coding):
    provider.script(model_says())
    body = request_of(gateway, user="請付房租")
    send(gateway, coding.upper(), PACKERS[coding](body[:30]) + PACKERS[coding](body[30:])).raise_for_status()
    (seen,) = provider.requests
    assert (seen.body, seen.headers["content-encoding"]) == (body, None)


def test_a_small_request_may_ask_for_a_large_window(gateway, provider):
    provider.script(model_says())
    settings = zstandard.ZstdCompressionParameters.from_level(1, window_log=28)
    packer = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    assert send(gateway, "zstd", packer.compress(request_of(gateway)) + packer.flush()).is_success


@each_coding
@pytest.mark.parametrize(
    "damage",
    [lambda body: body[:-9], lambda body: body + b"{}", lambda body: body[:-1] + b"\x7f", lambda _: b"{}"],
    ids=["cut", "with a tail", "wrong sum", "not compressed"],
)
def test_a_damaged_body_is_refused(gateway, provider, coding, damage):
    response = send(gateway, coding, damage(PACKERS[coding](request_of(gateway))))
    assert response.status_code == 400 and "damaged" in response.json()["error"]["message"]
    assert provider.requests == []


@pytest.mark.parametrize("coding", ["br", "gzip, gzip"])
def test_another_coding_is_refused(gateway, provider, coding):
    response = send(gateway, coding, gzip.compress(gzip.compress(request_of(gateway))))
    assert response.status_code == 415 and "gzip or zstd" in response.json()["error"]["message"]
    assert provider.requests == []


def zstd_frame_of_spaces(window_log, blocks):
    """Each block of four bytes stands for 128 KiB."""

    def block(is_last):
        return (is_last | 1 << 1 | (128 << 10) << 3).to_bytes(3, "little") + b" "

    return b"\x28\xb5\x2f\xfd\x00" + bytes([(window_log - 10) << 3]) + block(0) * (blocks - 1) + block(1)


BOMBS = {
    "gzip": ("gzip", lambda: gzip.compress(b" " * (64 << 20)) * 64),
    "one zstd frame": ("zstd", lambda: zstd_frame_of_spaces(20, 1 << 16)),
    "a zstd window of 2 GiB": ("zstd", lambda: zstd_frame_of_spaces(31, 1 << 16)),
    "a zstd window of 1 TiB": ("zstd", lambda: zstd_frame_of_spaces(40, 1 << 16)),
    "many zstd frames": ("zstd", lambda: zstd_frame_of_spaces(20, 8) * 8192),
}


@pytest.mark.parametrize("name", BOMBS)
def test_gigabytes_are_refused_at_the_limit(gateway, provider, name):
    coding, make = BOMBS[name]
    response = send(gateway, coding, make())
    assert response.status_code == 413 and "32 MiB" in response.json()["error"]["message"]
    assert provider.requests == []


def test_gigabytes_are_refused_under_a_memory_cap(provider, tmp_path):
    with serve(policy(), provider.url, "--record", tmp_path / "day.jsonl") as gateway:
        # This counts all memory that the process may write to, so an allocation past it fails.
        cap = int(gateway.process.memory_mb("VmData") + 400) << 20
        resource.prlimit(gateway.process.popen.pid, resource.RLIMIT_DATA, (cap, cap))
        assert [send(gateway, coding, make()).status_code for coding, make in BOMBS.values()] == [413] * 5
        provider.script(model_says())
        assert send(gateway, "gzip", gzip.compress(request_of(gateway))).is_success


@each_coding
def test_monitor_mode_passes_it_on_as_it_came_and_records_it_unpacked(provider, tmp_path, coding):
    provider.script(model_says())
    recording = tmp_path / "day.jsonl"
    with serve(policy(mode="monitor"), provider.url, "--record", recording) as gateway:
        provider.strict, packed = False, PACKERS[coding](request_of(gateway, results=[result(STATEMENT)]))
        try:
            send(gateway, coding, packed).raise_for_status()
        finally:
            provider.strict = True
        assert gateway.await_reports(1)[0]["outcome"] == "redact"
    assert (provider.requests[0].body, provider.requests[0].headers["content-encoding"]) == (packed, coding)
    assert INJECTION in json.dumps(json.loads(recording.read_text())["request"])
