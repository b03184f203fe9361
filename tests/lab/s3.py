"""A real S3 server: SeaweedFS. The first scenario that needs it starts it, and it ends with the lab."""

import contextlib
import json
import re
import shutil
import subprocess
import time

from .places import OPERATOR, STATE

ENDPOINT = f"http://{OPERATOR}:8333"
KEYS = {"accessKey": "labaccesskey", "secretKey": "marker-for-the-secret-key-of-the-bucket"}
READ_ONLY_KEYS = {"accessKey": "labreader", "secretKey": "marker-for-a-key-that-cannot-write"}
START_SECONDS = 120
# SeaweedFS puts sockets with fixed names in /tmp, which another lab shares, so it gets a /tmp of its own.
LAUNCHER = """
exec 3<"$0"
mount -t tmpfs s3 /tmp
exec /proc/self/fd/3 "$@"
"""


def _request(path, *arguments):
    sign = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", ":".join(KEYS.values())]
    command = ["curl", "-fsS", *sign, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *arguments]
    return subprocess.run([*command, f"{ENDPOINT}/{path}"], errors="replace", capture_output=True)


def _start(folder):
    writer = {"name": "lab", "credentials": [KEYS], "actions": ["Admin", "Read", "Write", "List"]}
    reader = {"name": "reader", "credentials": [READ_ONLY_KEYS], "actions": ["Read", "List"]}
    (folder / "keys.json").write_text(json.dumps({"identities": [writer, reader]}))
    command = ["server", "-dir=.", f"-ip={OPERATOR}", "-s3", "-s3.config=keys.json"]
    # Each bucket takes seven volumes.
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=256", "-master.telemetry=false"]
    # With the default port, its master has two spellings of its address, and redirects its own clients from one to
    # the other. A client that connects again too quickly gets a closed channel, and spins on it for ever.
    command += ["-master.port.grpc=19334"]
    with (folder / "log").open("w") as log:
        start = ["setsid", "--fork", "unshare", "--mount", "sh", "-ec", LAUNCHER, shutil.which("weed"), *command]
        subprocess.run(start, cwd=folder, stdout=log, stderr=log, check=True)


def new_bucket(name):
    """Returns the settings for it."""
    folder, deadline = STATE / "s3", time.monotonic() + START_SECONDS
    with contextlib.suppress(FileExistsError):
        folder.mkdir()
        _start(folder)
    while _request(name, "-X", "PUT").returncode:
        assert time.monotonic() < deadline, (folder / "log").read_text()
        time.sleep(0.5)
    return {"endpoint": ENDPOINT, "bucket": name, **KEYS}


def paths(bucket):
    return re.findall(r"<Key>([^<]*)</Key>", _request(bucket).stdout)


def objects(bucket, containing=""):
    """Their names, without their folders."""
    return [name for path in paths(bucket) if containing in (name := path.rpartition("/")[2])]


def read(path):
    """The object's content, or None if the bucket's keys alone do not open it."""
    result = _request(path)
    return None if result.returncode else result.stdout


def delete(path):
    """An object, or a bucket with all that is in it."""
    result = _request(path, "-X", "DELETE")
    assert result.returncode == 0, result.stderr
