"""A whole project is lost, and the manual's runbook brings the PostgreSQL example and another app back."""

import json
import re
import shlex
import shutil
import textwrap
from unittest.mock import patch

import pytest
import yaml

from tests.lab import client, mirror, s3, web_app
from tests.lab.places import CHECKOUT
from tests.lab.waiting import eventually

from .. import stateful
from ..cluster import Cluster
from ..command import kube_hetzner, problem_with, shell

BUCKET, EXAMPLE = "lost-project", CHECKOUT / "examples/postgres"
MANUAL = (CHECKOUT / "docs/backups.md").read_text().partition("## Recover from the loss")[2].partition("\n## ")[0]
KEEP, FIND, BUILD, RESTORE, FINISH = (
    textwrap.dedent(block).strip().splitlines() for block in re.findall(r"(?s)```sh\n(.*?)```", MANUAL)
)
# A restore sets the provider's option of this name, which the lab's Kubernetes plugin is too old to read.
PATCH_FORCE = {"PULUMI_K8S_ENABLE_PATCH_FORCE": "true"}
# Each transfer is one transaction, so in any consistent copy the balances agree with the number of transfers.
TABLES = "create table accounts as select 1 as id, 0 as balance union select 2, 0; create table transfers (id serial)"
TRANSFER = "update accounts set balance = balance + 2 * id - 3; insert into transfers default values"
TOTALS = "select (select count(*) from transfers), min(balance), max(balance) from accounts"


def sql(cluster, statement):
    return stateful.run(cluster, "database", f"psql -At shop -c {shlex.quote(statement)}", pod="postgres-0")


def totals(cluster):
    return [int(each) for each in eventually(lambda: sql(cluster, TOTALS), 120).split("|")]


def folder_of(cluster):
    return {path for path in s3.paths(BUCKET) if path.startswith(f"{cluster.folder_in_bucket}/")}


@pytest.fixture(scope="module")
def prod(new_cluster, tmp_path_factory):
    backups = {"s3": s3.new_bucket(BUCKET), "volumes": {"enabled": True}}
    env = {"PULUMI_BACKEND_URL": f"file://{tmp_path_factory.mktemp('state')}"}
    addons = mirror.VELERO | {"localStorage": {"enabled": True}}
    prod = new_cluster("prod", program=EXAMPLE / "__main__.py", env=env, real_pods=True, backups=backups, addons=addons)
    shutil.copy(EXAMPLE / "postgres.yaml", prod.folder)
    prod.pulumi("config", "set", "--secret", "databasePassword", "a-marker-for-the-database")
    prod.change()
    prod.folder_in_bucket = prod.outputs()["volume_backup_folder"]
    prod.apply(*stateful.objects("shop", storage_class="local-path"))
    prod.deploy("page")
    prod.data = stateful.write(prod, "shop")
    return prod


@pytest.fixture(scope="module")
def rescue(prod):
    project = client.Project(client.new_project(real_pods=True))
    rescue = Cluster(prod.folder, "rescue", **prod.env | {"HCLOUD_TOKEN": project.token})
    rescue.project = project
    yield rescue
    for name in rescue.servers():
        project.delete(name)


def test_the_schedule_backs_up_a_database_while_it_takes_writes(prod):
    eventually(lambda: sql(prod, TABLES), 120)
    writer = f"while psql shop -c '{TRANSFER}'; do sleep 0.1; done >/dev/null 2>&1 &"
    stateful.run(prod, "database", writer, pod="postgres-0")
    prod.before = eventually(lambda: totals(prod)[0])
    prod.change(backups={"volumes": {"schedule": "* * * * *"}})

    def is_copied():
        return [row["claim"] for row in json.loads(kube_hetzner(prod, "volumes list --json")) if row["backup"]]

    assert eventually(is_copied, 180) == ["database/data-postgres-0", "shop/data-ledger-0"]
    prod.after = totals(prod)[0]


def test_the_project_is_lost_with_a_backup_that_is_due_and_one_that_has_expired(prod):
    prod.kept = [shell(prod, line).strip() for line in KEEP]
    brief = "--ttl=20s --include-namespaces=default --namespace=velero --wait"
    prod.run("velero", "backup", "create", "brief", *brief.split())
    prod.snapshot = kube_hetzner(prod, "snapshots take").split()[-1]
    for name in prod.servers():
        prod.project.delete(name)
    for volume in prod.project.all("volumes"):
        prod.project.call("DELETE", f"volumes/{volume['id']}")
    prod.edit(backups={"volumes": {"schedule": None}})  # The snapshot still has the schedule for every minute.
    prod.stored = folder_of(prod)
    assert any("/brief/" in path for path in prod.stored)


def test_a_wrong_password_and_a_wrong_folder_buy_nothing(prod, rescue):
    assert prod.snapshot in "".join(shell(rescue, line) for line in FIND)
    source = {"restoreFrom": {"folder": prod.folder_in_bucket}, "password": "not the password of the backups"}
    assert "password: does not open the backups" in rescue.preview(fails=True, backups={"volumes": source})
    source["restoreFrom"]["folder"] = "volumes/prod"
    assert f"The bucket has {prod.folder_in_bucket}." in rescue.preview(fails=True, backups={"volumes": source})


def test_the_runbook_builds_a_cluster_whose_apps_wait_for_their_data(prod, rescue):
    with patch.dict(rescue.env, PATCH_FORCE):
        for line, typed in zip(BUILD, [prod.snapshot, *prod.kept, ""], strict=True):
            shell(rescue, line, typed=typed)
    assert problem_with(rescue, "The namespace shop waits for its data", 180).endswith("volumes restore shop")
    assert rescue.project.all("volumes") == []


def test_a_full_disk_is_named_and_changes_nothing(rescue):
    claim, storage = rescue.get("pvc", "--namespace=shop"), "/var/lib/rancher/k3s/storage"
    rescue.on("control-plane-0", f"mkdir -p {storage}; mount -t tmpfs -o size=1m small {storage}")
    assert "the data was not restored: a disk is full" in kube_hetzner(rescue, "volumes restore shop --yes", status=1)
    eventually(lambda: len(rescue.get("pv")) == 2, 120)
    rescue.on("control-plane-0", f"umount --lazy {storage}")
    assert rescue.get("pvc", "--namespace=shop") == claim


def test_the_runbook_ends_with_a_cluster_that_serves_with_its_data(prod, rescue):
    for line in RESTORE:
        shell(rescue, f"script --quiet --return --command '{line}' /dev/null", typed="y\n")
    assert stateful.read(rescue, "shop") == prod.data
    transfers, lowest, highest = totals(rescue)
    assert prod.before <= transfers == highest == -lowest < prod.after
    for line in FINISH:
        shell(rescue, line)
    eventually(lambda: web_app.visit(rescue.outputs()["ingress_ip"]))
    rescue.pulumi("refresh", "--yes")
    rescue.up("--skip-preview", "--expect-no-changes")


def test_the_new_cluster_has_only_read_the_old_folder(prod, rescue):
    rescue.folder_in_bucket = rescue.outputs()["volume_backup_folder"]
    assert folder_of(prod) == prod.stored
    assert folder_of(rescue)


def test_the_program_can_change_what_it_has_taken_over(rescue):
    file = rescue.folder / "postgres.yaml"
    file.write_text(file.read_text().replace("timeout: 30m", "timeout: 45m"))
    state = rescue.json("stack", "export")["deployment"]["resources"]
    [provider] = (each for each in state if each["urn"].endswith("::rescue-kubernetes"))
    with patch.dict(rescue.env, PATCH_FORCE if provider["inputs"].get("enablePatchForce") else {}):
        rescue.change()
    assert "45m" in rescue.kubectl("get", "statefulset", "postgres", "--namespace=database", "--output=json")


def test_after_a_rebuild_an_app_of_the_settings_gets_no_empty_disk(prod, rescue):
    app = yaml.safe_dump_all(stateful.objects("shop", storage_class="local-path"))
    source, stored = {"folder": rescue.folder_in_bucket}, folder_of(rescue)
    rescue.change(generation=1, manifests={"shop": app}, backups={"volumes": {"restoreFrom": source}})
    eventually(lambda: "waits for its data" in rescue.kubectl("get", "events", "--namespace=shop"))
    assert rescue.get("pv") == []
    shell(rescue, f"{problem_with(rescue, 'The namespace shop waits for its data', 180)} --yes")
    assert stateful.read(rescue, "shop") == prod.data
    assert rescue.outputs()["volume_backup_folder"] == f"{rescue.folder_in_bucket}-g1"
    assert stored <= folder_of(rescue)
