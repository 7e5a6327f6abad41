"""SeaweedFS, a real S3 server that checks signatures."""

import json
import subprocess
from uuid import uuid4

from obstore.store import S3Store

from tests.support.servers.base import TOOLS_DIRECTORY, LocalServer, allocate_port

KEY_ID, SECRET = "mailtable", "s3-secret"
WEED = TOOLS_DIRECTORY / "seaweedfs/bin/weed"


class S3(LocalServer):
    _has_bucket = False

    def initialize(self):
        parts = ("master", "volume", "filer", "s3")
        self.ports = {f"{p}.port{kind}": allocate_port() for p in parts for kind in ("", ".grpc")}
        self.ports["s3.port"] = self.port
        credentials = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        identity = {"name": KEY_ID, "credentials": credentials, "actions": ["Admin"]}
        (self.directory / "s3.json").write_text(json.dumps({"identities": [identity]}))

    @property
    def endpoint(self):
        return f"http://127.0.0.1:{self.port}"

    def build_command(self):
        options = {
            **self.ports,
            "dir": self.directory,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 1000,
            "filer.localSocket": self.directory / "filer.sock",
            "s3.localSocket": self.directory / "s3.sock",
            "s3.port.iceberg": 0,
            "s3.config": self.directory / "s3.json",
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        return [WEED, "server", "-s3", *flags]

    def check_ready(self):
        super().check_ready()
        if not self._has_bucket:
            self._make_bucket()
            self._has_bucket = True
        self.open_store(self.create_bucket_env()).put("ready", b"yes")

    def _make_bucket(self):
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY_ID}:{SECRET}"]
        command = ["curl", "-sf", "--noproxy", "*", *signed, "-X", "PUT"]
        command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{self.endpoint}/mail"]
        subprocess.run(command, check=True, capture_output=True)

    def create_bucket_env(self):
        """Return the variables that put originals under an empty prefix."""
        # A new prefix, since each bucket would take volumes of its own.
        return {
            "MAILTABLE_ORIGINALS_URL": f"s3://mail/{uuid4().hex[:12]}",
            "MAILTABLE_S3_ENDPOINT": self.endpoint,
            "MAILTABLE_S3_REGION": "us-east-1",
            "MAILTABLE_S3_ACCESS_KEY_ID": KEY_ID,
            "MAILTABLE_S3_SECRET_ACCESS_KEY": SECRET,
        }

    def open_store(self, env):
        return S3Store.from_url(
            env["MAILTABLE_ORIGINALS_URL"],
            endpoint=self.endpoint,
            access_key_id=KEY_ID,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )
