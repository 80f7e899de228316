"""Certificates made on the spot with openssl, and a real nginx to serve them."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

KEYS = {
    "p256": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "p384": ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"],
    "p521": ["ec", "-pkeyopt", "ec_paramgen_curve:P-521"],
    "rsa": ["rsa:2048"],
    "rsa1024": ["rsa:1024"],
    "rsa2049": ["rsa:2049"],  # Its first byte has one bit, which PSS must leave out.
    "ed25519": ["ed25519"],
}
LOOPBACK = "subjectAltName=DNS:localhost,IP:127.0.0.1"
AUTHORITY = "basicConstraints=critical,CA:TRUE"


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not found:
        raise unittest.SkipTest(f"{name} is not installed")
    return found


@dataclass
class Cert:
    pem: Path
    key: Path


class Pki:
    def __init__(self, add_cleanup):
        folder = tempfile.TemporaryDirectory(prefix="crew-pki-")
        add_cleanup(folder.cleanup)
        self.folder, self.add_cleanup, self.count = Path(folder.name), add_cleanup, 0

    def path(self, suffix):
        self.count += 1
        return self.folder / f"{self.count}.{suffix}"

    def issue(self, name, issuer, *extensions, key="p256", days=30, signing=()):
        """With no issuer it signs itself. `key` is a kind, or a Cert whose key is used again."""
        cert = Cert(self.path("pem"), key.key if isinstance(key, Cert) else self.path("key"))
        command = [program("openssl"), "req", "-x509", "-config", os.devnull, "-out", cert.pem]
        command += ["-subj", f"/CN={name}", "-days", str(days), *signing]
        if isinstance(key, Cert):
            command += ["-key", cert.key]
        else:
            command += ["-newkey", *KEYS[key], "-nodes", "-keyout", cert.key]
        if issuer:
            command += ["-CA", issuer.pem, "-CAkey", issuer.key]
        for extension in extensions:
            command += ["-addext", extension]
        subprocess.run(command, check=True, capture_output=True)
        return cert

    def bundle(self, *certs):
        path = self.path("pem")
        path.write_bytes(b"".join(cert.pem.read_bytes() for cert in certs))
        return path

    def site(self, leaf, *chain, extra="", reply='return 200 "$ssl_cipher $ssl_server_name";'):
        """The inside of an nginx server block."""
        return f"""ssl_certificate {self.bundle(leaf, *chain)}; ssl_certificate_key {leaf.key};
            {"" if "ssl_protocols" in extra else "ssl_protocols TLSv1.2 TLSv1.3;"}
            {"" if "ssl_ciphers" in extra else "ssl_ciphers DEFAULT:@SECLEVEL=0;"}
            {extra} location / {{ {reply} }}"""

    def nginx(self, *sites):
        """Serves each site on a port of its own, and gives their URLs."""
        ports = [reserve_port(self.add_cleanup) for _ in sites]
        servers = "".join(
            f"server {{ listen 127.0.0.1:{port} ssl; {site} }}\n"
            for port, site in zip(ports, sites, strict=True)
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {self.folder};" for kind in kinds)
        config, log = self.path("conf"), self.path("log")
        config.write_text(f"""daemon off; master_process off; pid {self.path("pid")}; events {{}}
            http {{ access_log off; {temporary} {servers} }}""")
        serve([program("nginx"), "-e", log, "-c", config], ports[-1], self.add_cleanup)
        return [f"https://localhost:{port}" for port in ports]


def reserve_port(add_cleanup):
    """The kernel gives it to no other test, but a server with SO_REUSEADDR can listen on it."""
    held = socket.socket()
    add_cleanup(held.close)
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    held.bind(("127.0.0.1", 0))
    return held.getsockname()[1]


def serve(command, port, add_cleanup):
    """Starts a server, and returns once it listens."""
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    add_cleanup(server.wait)
    add_cleanup(server.kill)
    while server.poll() is None:
        with socket.socket() as knock:
            if knock.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.005)
    raise AssertionError(f"{command[0]} did not start")
