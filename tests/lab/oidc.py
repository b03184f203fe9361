"""An OpenID Connect issuer, as far as an API server needs one to check a login."""

import base64
import contextlib
import json
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from .places import OPERATOR


def _encoded(content):
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


class Issuer:
    def __init__(self, folder):
        self._files = folder / "issuer.crt", folder / "issuer.key"
        names = ["-subj", "/CN=issuer", "-addext", f"subjectAltName=IP:{OPERATOR}"]
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *names]
        subprocess.run([*command, "-out", self._files[0], "-keyout", self._files[1]], check=True, capture_output=True)
        self.certificate, self.url = self._files[0].read_text(), None
        self._key = serialization.load_pem_private_key(self._files[1].read_bytes(), None)

    def token(self, **claims):
        parts = [{"alg": "RS256"}, {"iss": self.url, "exp": int(time.time()) + 3600, **claims}]
        signed = ".".join(_encoded(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{_encoded(self._key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"

    @contextlib.contextmanager
    def serving(self):
        issuer, modulus = self, self._key.public_key().public_numbers().n.to_bytes(256)

        class Documents(BaseHTTPRequestHandler):
            def do_GET(self):
                """One answer serves as the discovery document, and as the set of keys that it names."""
                keys = [{"kty": "RSA", "alg": "RS256", "n": _encoded(modulus), "e": "AQAB"}]
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"issuer": issuer.url, "jwks_uri": issuer.url, "keys": keys}).encode())

            def log_message(self, *_):
                pass

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self._files)
        with ThreadingHTTPServer((OPERATOR, 0), Documents) as server:
            server.socket = context.wrap_socket(server.socket, server_side=True)
            self.url = f"https://{OPERATOR}:{server.server_port}"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield self
            server.shutdown()
