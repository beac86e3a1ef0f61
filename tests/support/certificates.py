"""A private CA, and a certificate from it for loopback."""

import ssl
import subprocess
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def private_ca(tmp_path_factory):
    """`file` is the CA's certificate, and `server` a context to serve with."""
    folder = tmp_path_factory.mktemp("ca")

    def issue(name, options):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        command = f"openssl req -x509 {key} -subj /CN={name} -out {name}.pem {options}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    issue("ca", "-addext keyUsage=keyCertSign")
    issue("server", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(folder / "server.pem", folder / "server.key")
    return SimpleNamespace(file=folder / "ca.pem", server=server)
