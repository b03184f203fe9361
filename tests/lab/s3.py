"""A real S3 server: SeaweedFS."""

import contextlib
import json
import os
import subprocess
import time

from .places import OPERATOR, STATE

PORT = 8333
KEYS = {"accessKey": "labaccesskey", "secretKey": "marker-for-the-secret-key-of-the-bucket"}


def request(path, *arguments):
    sign = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", ":".join(KEYS.values())]
    command = ["curl", "-fsS", *sign, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *arguments]
    return subprocess.run([*command, f"http://{OPERATOR}:{PORT}/{path}"], text=True, capture_output=True)


@contextlib.contextmanager
def serving(*buckets):
    folder = STATE / f"s3-{os.getpid()}"
    folder.mkdir(exist_ok=True)
    identity = {"name": "lab", "credentials": [KEYS], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-dir=.", f"-ip={OPERATOR}", "-s3", f"-s3.port={PORT}", "-s3.config=keys.json"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=64", "-master.telemetry=false"]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            for bucket in buckets:
                while request(bucket, "-X", "PUT").returncode:
                    assert server.poll() is None, (folder / "log").read_text()
                    time.sleep(0.5)
            yield
        finally:
            server.kill()
