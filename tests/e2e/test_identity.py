"""Who a request is from: tokens that `serve` or Envoy verifies, and a trusted proxy's headers."""

import base64
import json
import time
from contextlib import contextmanager

import jwt
import openai
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from e2e.scenario import call, http, model_says, post, read
from support import envoy, tokens
from support.mocks import MockServer, Reply
from support.process import serve, wait_until
from support.tokens import CHECKS, KEY, TOKEN_HEADER, Key, jwks, rsa_key

POLICY = "[{tool: get_balance, when: '!(args.account in claims.accounts)', action: deny}]"
ANN = {"sub": "ann", "accounts": ["活存-7"]}
NEXT_KEY = rsa_key("second")
OTHER_KEYS = [
    Key("pss", "PS256", NEXT_KEY.private),
    Key("p256", "ES256", ec.generate_private_key(ec.SECP256R1())),
    Key("p384", "ES384", ec.generate_private_key(ec.SECP384R1())),
    Key("edwards", "EdDSA", ed25519.Ed25519PrivateKey.generate()),
]
_VALID = ANN | {"iss": tokens.ISSUER, "aud": tokens.AUDIENCE, "exp": 2**32}
BAD_TOKENS = {
    "expired": (KEY.sign(**ANN, exp=int(time.time()) - 600), "has expired"),
    "early": (KEY.sign(**ANN, nbf=2**32), "is not valid yet"),
    "no expiry": (KEY.sign(**ANN, exp=None), "has no valid `exp`"),
    "another issuer": (KEY.sign(**ANN, iss="https://other.example"), "another issuer"),
    "another audience": (KEY.sign(**ANN, aud="payroll"), "another audience"),
    "no audience": (KEY.sign(**ANN, aud=None), "has no valid `aud`"),
    "another key": (Key(KEY.id, "RS256", NEXT_KEY.private).sign(**ANN), "is not signed by"),
    "unsigned": (jwt.encode(_VALID, None, "none"), "is no signed JWT"),
    "a shared secret": (jwt.encode(_VALID, KEY.public()["n"], "HS256", {"kid": KEY.id}), "is not signed by"),
    "no token": ("sk-a-provider-key", "is no signed JWT"),
}


def balance(gateway, provider, headers, account="活存-7", **options):
    provider.reset()
    provider.script(model_says(call("get_balance", account=account)))
    return post(gateway, headers=headers, **options)


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@contextmanager
def serving(provider, keys, *flags):
    with serve(POLICY, provider.url, "--jwks", keys, *CHECKS, *flags) as gateway:
        yield gateway


@pytest.fixture
def key_file(tmp_path):
    file = tmp_path / "jwks.json"
    file.write_text(jwks(KEY))
    return file


@pytest.fixture(scope="module")
def verifying(mocks, tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "jwks.json"
    file.write_text("\ufeff" + jwks(KEY, *OTHER_KEYS) + "\r\n")
    with serving(mocks.provider, file) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def verifying_envoy(mocks):
    with envoy.serve(POLICY, mocks.provider.url, env=envoy.JWT_ENV, edit=envoy.verify_tokens) as gateway:
        yield gateway


@pytest.mark.parametrize("key", [KEY, *OTHER_KEYS], ids=lambda key: key.algorithm)
def test_a_token_gives_the_claims_and_stays_with_the_gateway(verifying, provider, key):
    headers = bearer(key.sign(**ANN, aud=["mail", tokens.AUDIENCE]))
    assert read(balance(verifying, provider, headers)).calls
    assert "authorization" not in provider.requests[0].headers
    assert balance(verifying, provider, headers, "活存-8").status_code == 400


@pytest.mark.parametrize(("token", "cause"), BAD_TOKENS.values(), ids=BAD_TOKENS)
def test_a_bad_token_is_a_401(verifying, verifying_envoy, provider, token, cause):
    response = balance(verifying, provider, bearer(token))
    assert (response.status_code, provider.requests) == (401, [])
    assert cause in read(response).error and token not in response.text
    assert response.headers["www-authenticate"].startswith("Bearer")
    # Envoy answers by itself, and takes a token for another audience as a 403.
    assert balance(verifying_envoy, provider, {TOKEN_HEADER: token}).status_code in (401, 403)
    assert provider.requests == []


def test_no_token_is_a_401(verifying):
    response = post(verifying)
    assert response.status_code == 401 and "there is no token in `authorization`" in read(response).error


def test_the_sdk_reports_a_bad_token_as_such(verifying):
    client = openai.OpenAI(base_url=f"{verifying.url}/v1", api_key=BAD_TOKENS["expired"][0])
    with pytest.raises(openai.AuthenticationError, match="has expired"):
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hello."}])


def test_a_route_that_is_not_checked_needs_a_token_and_health_does_not(verifying, provider):
    assert http.get(f"{verifying.url}/v1/models").status_code == 401
    assert provider.requests == []
    assert http.get(f"{verifying.url}/healthz").is_success


def test_a_token_that_names_nobody_is_a_401(verifying, provider):
    response = balance(verifying, provider, bearer(KEY.sign(accounts=["活存-7"])))
    assert response.status_code == 401 and "names no user in `sub`" in response.text


def test_a_token_in_its_own_header_leaves_the_providers_key_alone(provider, key_file):
    headers = {TOKEN_HEADER: (token := KEY.sign(**ANN))} | bearer("sk-provider")
    with serving(provider, key_file, "--jwt-header", TOKEN_HEADER) as gateway:
        assert balance(gateway, provider, headers).is_success
    sent = provider.requests[0].headers
    assert (sent["authorization"], sent[TOKEN_HEADER]) == ("Bearer sk-provider", None)
    with serving(provider, key_file, "--jwt-forward") as gateway:
        assert balance(gateway, provider, bearer(token)).is_success
    assert provider.requests[0].headers["authorization"] == f"Bearer {token}"


def test_a_files_keys_rotate(provider, key_file):
    old, new = (bearer(key.sign(**ANN)) for key in (KEY, NEXT_KEY))
    with serving(provider, key_file) as gateway:
        assert balance(gateway, provider, new).status_code == 401
        key_file.write_text(jwks(KEY, NEXT_KEY))
        assert balance(gateway, provider, new).is_success
        key_file.write_text(jwks(NEXT_KEY))
        wait_until(lambda: balance(gateway, provider, old).status_code == 401, "the old key to stop working")
        key_file.write_text('{"keys": [')
        gateway.process.wait_for_line("the previous ones stay in force")
        assert balance(gateway, provider, new).is_success


def test_a_urls_keys_rotate_and_strangers_cannot_flood_it(provider, background):
    with MockServer(Reply.json(jwks(KEY))) as issuer, serving(provider, f"{issuer.url}/jwks") as gateway:
        new = bearer(NEXT_KEY.sign(**ANN))
        refused = [background(post, gateway, headers=new) for _ in range(16)]
        assert {each.result().status_code for each in refused} == {401}
        assert len(issuer.requests) < 8
        issuer.default = Reply.json(jwks(NEXT_KEY))
        assert balance(gateway, provider, new).is_success
        with issuer.down():
            assert balance(gateway, provider, bearer(KEY.sign(**ANN))).status_code == 401
            assert balance(gateway, provider, new).is_success


@pytest.mark.parametrize(
    ("text", "cause"), [("[]", "it is no JWKS"), ('{"keys": [{"kty": "oct", "k": "YQ"}]}', "no public key")]
)
def test_serve_does_not_start_without_keys(provider, key_file, text, cause):
    key_file.write_text(text)
    with pytest.raises(TimeoutError, match=f"(?s)exited with 2.*{cause}"), serving(provider, key_file):
        pass


def test_a_trusted_proxy_names_the_user_in_headers(provider):
    flags = ["--principal-header", "x-user", "--claims-header", "x-claims"]
    plain = json.dumps({"accounts": ["活存-7"]})
    with serve(POLICY, provider.url, *flags) as gateway:
        for claims in (plain, base64.b64encode(plain.encode()).decode()):
            assert balance(gateway, provider, {"x-user": "ann", "x-claims": claims}).is_success
            assert "x-claims" not in provider.requests[0].headers
        assert balance(gateway, provider, {"x-user": "ann"}).status_code == 400
        assert balance(gateway, provider, {"x-claims": "[1]"}).status_code == 401
        twice = [("x-user", "bob"), ("x-user", "ann")]
        assert http.post(f"{gateway.url}/v1/chat/completions", headers=twice, json={}).status_code == 401


def test_serve_warns_when_nothing_gives_the_claims_that_the_policy_reads(provider):
    with serve(POLICY, provider.url) as gateway:
        assert "the policy reads `claims`" in gateway.process.stderr
        assert balance(gateway, provider, bearer(KEY.sign(**ANN))).status_code == 400


def test_envoy_believes_no_token_that_its_filter_has_not_verified(provider):
    with envoy.serve(POLICY, provider.url, env=envoy.JWT_ENV) as gateway:
        assert balance(gateway, provider, {TOKEN_HEADER: KEY.sign(**ANN)}).status_code == 400
