"""A Kubernetes API server on etcd. It validates and stores objects; nothing runs them."""

import json
import ssl
from contextlib import contextmanager

import httpx
import trustme

from tests.support.servers.base import TOOLS_DIRECTORY, LocalServer, allocate_port

BIN_DIRECTORY = TOOLS_DIRECTORY / "kubernetes/bin"
TOKEN = "only-for-tests"


class Etcd(LocalServer):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def build_command(self):
        peer = f"http://127.0.0.1:{allocate_port()}"
        return [
            BIN_DIRECTORY / "etcd",
            f"--listen-client-urls={self.url}",
            f"--advertise-client-urls={self.url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        ]


class KubernetesApiServer(LocalServer):
    def __init__(self, etcd):
        super().__init__()
        self.etcd = etcd
        self.kubeconfig = self.directory / "kubeconfig"

    def initialize(self):
        ca, url = trustme.CA(), f"https://127.0.0.1:{self.port}"
        ca.cert_pem.write_to_path(self.directory / "ca.pem")
        certificate = ca.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(self.directory / "server.pem")
        (self.directory / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
        cluster = {"server": url, "certificate-authority": "ca.pem"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(config))
        self.client = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {TOKEN}"},
            verify=ssl.create_default_context(cafile=self.directory / "ca.pem"),
            timeout=60,
            trust_env=False,
        )

    def build_command(self):
        return [
            BIN_DIRECTORY / "kube-apiserver",
            f"--etcd-servers={self.etcd.url}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",  # The others refuse a loopback address.
            "--service-cluster-ip-range=10.0.0.0/24",
            "--tls-cert-file=server.pem",
            "--tls-private-key-file=server.pem",
            "--token-auth-file=tokens.csv",
            "--service-account-issuer=tests",
            "--service-account-key-file=server.pem",
            "--service-account-signing-key-file=server.pem",
        ]

    def check_ready(self):
        self.client.get("/readyz").raise_for_status()

    def call(self, path, body=None, method="POST", **parameters):
        """Get `path`, or send `body` to it. An unknown field is an error."""
        parameters["fieldValidation"] = "Strict"
        reply = self.client.request(method if body else "GET", path, json=body, params=parameters)
        assert reply.is_success, reply.text
        return reply.json()


@contextmanager
def run_control_plane():
    with Etcd() as etcd, KubernetesApiServer(etcd) as api:
        yield api
