"""An identity provider's keys and tokens, made with PyJWT."""

import json
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

ISSUER, AUDIENCE = "https://login.example.com", "agents"
TOKEN_HEADER, SESSION_HEADER = "x-user-token", "x-session"
CHECKS = ("--jwt-issuer", ISSUER, "--jwt-audience", AUDIENCE)


@dataclass
class Key:
    id: str
    algorithm: str
    private: object

    def public(self):
        members = jwt.get_algorithm_by_name(self.algorithm).to_jwk(self.private.public_key(), as_dict=True)
        return members | {"kid": self.id, "alg": self.algorithm}

    def sign(self, **claims):
        """A claim that is None is left out."""
        payload = {"iss": ISSUER, "aud": AUDIENCE, "exp": int(time.time()) + 3600} | claims
        payload = {name: value for name, value in payload.items() if value is not None}
        return jwt.encode(payload, self.private, self.algorithm, {"kid": self.id})


def rsa_key(id):
    return Key(id, "RS256", rsa.generate_private_key(65537, 2048))


KEY = rsa_key("first")


def jwks(*keys):
    return json.dumps({"keys": [key.public() for key in keys]})


def headers_of(principal=None, claims=None, session=None):
    token = {TOKEN_HEADER: KEY.sign(sub=principal, **(claims or {}))} if principal else {}
    return token | ({SESSION_HEADER: session} if session else {})


@contextmanager
def serve_flags():
    """The options with which `serve` takes its callers from `headers_of`."""
    with tempfile.TemporaryDirectory(prefix="toolrail-") as folder:
        file = Path(folder, "jwks.json")
        file.write_text(jwks(KEY))
        yield ("--jwks", file, *CHECKS, "--jwt-header", TOKEN_HEADER, "--session-header", SESSION_HEADER)
