"""Snapshots of etcd: on a schedule, by `k3s etcd-snapshot`, and back with `--cluster-reset`."""

import base64
import hashlib
import json
import re
import shutil
import subprocess
import time
import zipfile

from cryptography.fernet import Fernet, InvalidToken

from . import etcd
from .base import SERVER, every, fatal, log, write
from .joining import parse_token
from .supervisor import SHARED_FILES

FOLDER = SERVER / "db/snapshots"
RESET_FLAG = SERVER / "db/reset-flag"


def _vault(config):
    """k3s keeps the CAs in etcd, encrypted with the token."""
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(parse_token(config["token"])[2].encode()).digest()))


def _s3(config, name, *arguments):
    s3 = {option.removeprefix("etcd-s3-"): value for option, value in config.items()}
    path = "/".join(filter(None, [s3["bucket"], s3.get("folder"), name]))
    command = ["curl", "-fsS", "-m", "60", "--aws-sigv4", f"aws:amz:{s3.get('region', 'us-east-1')}:s3", "-K", "-"]
    command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *arguments]
    url = f"http{'' if s3.get('insecure') else 's'}://{s3['endpoint']}/{path}"
    user = f"user = {s3['access-key']}:{s3['secret-key']}"
    if (result := subprocess.run([*command, url], input=user, text=True, capture_output=True)).returncode:
        raise OSError(f"S3: {result.stderr.strip()}")


def save(config, name):
    FOLDER.mkdir(parents=True, exist_ok=True)
    file = FOLDER / f"{name}-{config['node-name']}-{int(time.time())}"
    data = FOLDER.with_name(f"{file.name}.db")
    etcd.etcdctl([f"http://{config['node-ip']}:2379"], "snapshot", "save", data)
    with zipfile.ZipFile(file, "w") as snapshot:
        snapshot.write(data, "db")
        bootstrap = json.dumps({part: (SERVER / part).read_text() for part in SHARED_FILES})
        snapshot.writestr("bootstrap", _vault(config).encrypt(bootstrap.encode()))
    data.unlink()
    if config.get("etcd-s3"):
        _s3(config, file.name, "-T", file)


def prune(config, name):
    for file in sorted(FOLDER.glob(f"{name}-*"))[: -int(config.get("etcd-snapshot-retention", 5))]:
        file.unlink()
        if config.get("etcd-s3"):
            _s3(config, file.name, "-X", "DELETE")


def schedule(config):
    """It knows minutes and hours, as `*`, `*/N` or a number."""

    def matches(field, value):
        return field == "*" or (value % int(field[2:]) == 0 if "/" in field else value == int(field))

    def tick():
        time.sleep(60 - time.time() % 60)
        now = time.localtime()
        if matches(minute, now.tm_min) and matches(hour, now.tm_hour):
            save(config, "etcd-snapshot")
            prune(config, "etcd-snapshot")

    minute, hour, *_ = config.get("etcd-snapshot-schedule-cron", "0 */12 * * *").split()
    if not config.get("etcd-disable-snapshots"):
        every(1, tick)


def restore(config, name):
    if RESET_FLAG.exists():
        fatal("cluster-reset was successfully performed, please remove the cluster-reset flag and start k3s normally")
    FOLDER.mkdir(parents=True, exist_ok=True)
    if config.get("etcd-s3"):
        _s3(config, name, "-o", FOLDER / name)
    with zipfile.ZipFile(FOLDER / name) as snapshot:
        data = snapshot.extract("db", FOLDER)
        try:
            bootstrap = json.loads(_vault(config).decrypt(snapshot.read("bootstrap")))
        except InvalidToken:
            fatal("bootstrap data already found and encrypted with different token")
    for part, content in bootstrap.items():
        write(SERVER / part, content)
    shutil.rmtree(etcd.DATA, ignore_errors=True)
    member, url = (
        f"{config['node-name']}-{hashlib.md5(name.encode()).hexdigest()[:8]}",
        f"http://{config['node-ip']}:2380",
    )
    alone = [f"--name={member}", f"--initial-cluster={member}={url}", f"--initial-advertise-peer-urls={url}"]
    etcd.etcdctl([url], "snapshot", "restore", data, f"--data-dir={etcd.DATA}", *alone)
    write(etcd.DATA / "name", member)
    RESET_FLAG.touch()
    log("Managed etcd cluster membership has been reset, restart without --cluster-reset flag now.")


def command(config, line):
    """Carries out the command line, if it is one of these."""
    try:
        if found := re.fullmatch(r"etcd-snapshot (save|prune) --name (\S+)", line):
            {"save": save, "prune": prune}[found[1]](config(), found[2])
        elif found := re.fullmatch(r"server --cluster-reset --cluster-reset-restore-path=(\S+)", line):
            restore(config(), found[1])
    except OSError as error:
        fatal(error)
    return bool(found)
