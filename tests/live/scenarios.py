"""The scenarios, in order. They see only what a user does: Pulumi, kubectl, SSH, HTTP and Hetzner's API."""

import ipaddress
import re
import secrets
import shlex
import time

from kube_hetzner.lifecycle.table import MINORS
from kube_hetzner.settings.model import INITIAL_DEFAULTS
from tests.e2e import healing, stateful
from tests.e2e.cluster import Cluster, is_ready
from tests.lab import mirror, web_app
from tests.lab.stack import is_in_lab, mirror_settings
from tests.lab.waiting import eventually

from . import account, cost

FIRST_VERSION, LAST_VERSION = INITIAL_DEFAULTS["k3s_version"], MINORS[max(MINORS)].newest_patch
PATIENCE_SECONDS = 300
# For a node. It lasts until the server boots.
CUT_OFF = "sleep 2; for link in $(ip -brief link | sed 's/[@ ].*//'); do ip link set $link down; done"


class Skipped(Exception):
    """Its message is the reason."""


class Scenarios:
    def __init__(self, api, location, server_type, bucket):
        self._api, self._location, self._type, self._bucket = api, location, server_type, bucket
        self.cluster = None

    def in_order(self):
        return [
            self.create,
            self.count_primary_ips,
            self.page_through_ingress,
            self.balancer_of_a_service,
            self.volume_follows_its_pod,
            self.encrypted_volume,
            self.scale_up,
            self.scale_down,
            self.node_dies,
            self.upgrade,
            self.replace_a_control_plane,
            self.backup_of_a_volume,
            self.snapshot_and_restore,
            self.destroy,
        ]

    def create(self):
        balanced = {"loadBalancer": True, "loadBalancerType": cost.BALANCER_TYPE}
        self._new_stack(account.NAME, control_planes=3, version=FIRST_VERSION)
        self.cluster.edit(api=balanced, ingress=balanced | {"proxyProtocol": True})
        self.cluster.up()
        self._has_nodes(3)

    def count_primary_ips(self):
        """Returns what it found, as no document says whether a load balancer's addresses count for the account."""
        addresses = self._api.all("primary_ips")
        of_servers = sum(each["assignee_type"] == "server" for each in addresses)
        return f"{of_servers} of servers, and {len(addresses) - of_servers} of load balancers"

    def page_through_ingress(self):
        self.cluster.deploy("page")
        client = self._page()["client"]
        assert ipaddress.ip_address(client) not in ipaddress.ip_network("10.0.0.0/8"), f"The pod saw {client}."

    def balancer_of_a_service(self):
        """It stays, for `destroy` to find."""
        service = web_app.service("page")
        service["metadata"] = {
            "name": "own",
            "annotations": {"load-balancer.hetzner.cloud/name": f"{account.NAME}-own"},
        }
        service["spec"]["type"] = "LoadBalancer"
        self.cluster.apply(service)
        status = eventually(lambda: self.cluster.get("service", "own")["status"]["loadBalancer"], PATIENCE_SECONDS)
        eventually(lambda: web_app.visit(status["ingress"][0]["ip"]), PATIENCE_SECONDS)

    def volume_follows_its_pod(self):
        self._move_a_volume("hcloud-volumes")

    def encrypted_volume(self):
        """The driver writes a plain volume if it finds no passphrase, so this looks at what the pod has mounted."""
        if is_in_lab():
            raise Skipped("the lab has no LUKS")
        self.cluster.change(addons={"csi": {"storageClasses": {"encrypted": {"encrypted": True, "fileSystem": "xfs"}}}})

        def is_encrypted(pod):
            device, _, file_system, *_ = self.cluster.in_pod(pod, "grep ' /data ' /proc/mounts").split()
            assert (device.startswith("/dev/mapper/"), file_system) == (True, "xfs"), (
                f"It is {file_system} on {device}."
            )
            refusal = self.cluster.preview(fails=True, addons={"csi": {"storageClasses": None}})
            assert "would lose its passphrase" in refusal, refusal

        self._move_a_volume("encrypted", is_encrypted)

    def _move_a_volume(self, storage_class, check=lambda pod: None):
        cluster, word = self.cluster, secrets.token_hex(8)
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": f"{cost.VOLUME_GB}Gi"}}}
        claim["storageClassName"] = storage_class
        cluster.apply(
            {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": claim}
        )

        def pod_on(key):
            deployment = web_app.deployment(
                "store",
                mounts=[{"name": "data", "mountPath": "/data"}],
                volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
                nodeSelector={"kube-hetzner/node": key},
            )
            deployment["spec"]["strategy"] = {"type": "Recreate"}  # One server at a time can have the volume.
            cluster.apply(deployment)
            [pod] = cluster.ready_pods("store")
            assert pod["spec"]["nodeName"] == cluster.name_of(key), f"The pod is on {pod['spec']['nodeName']}."
            return pod

        cluster.in_pod(pod_on("control-plane-1"), f"echo {word} >/data/word; sync")
        pod = pod_on("control-plane-2")
        assert cluster.in_pod(pod, "cat /data/word") == word, "The volume holds something else."
        check(pod)
        self._delete_with_volumes("deployment/store", "persistentvolumeclaim/data")

    def _delete_with_volumes(self, *objects):
        """Waits until the cluster's volumes are gone. The project may hold others by now."""
        specs = [each["spec"] for each in self.cluster.get("persistentvolumes")]
        ours = {int(spec["csi"]["volumeHandle"]) for spec in specs if "csi" in spec}
        assert ours, "The cluster has no volume at Hetzner."
        self.cluster.run("kubectl", "delete", *objects)
        eventually(lambda: ours.isdisjoint(each["id"] for each in self._api.all("volumes")), PATIENCE_SECONDS)

    def node_dies(self):
        """The node of a StatefulSet is cut off, and then its next node is powered off. Returns the times."""
        cluster = self.cluster
        cluster.change(healing={"enabled": True})
        cluster.apply(*stateful.objects("till"))
        data = stateful.write(cluster, "till")

        def home():
            return healing.key_of(cluster, cluster.get("pod", "ledger-0", "--namespace=till")["spec"].get("nodeName"))

        def seconds_to_leave(key):
            start = time.monotonic()
            eventually(lambda: home() not in (key, None), 3 * PATIENCE_SECONDS)
            assert stateful.read(cluster, "till", seconds=PATIENCE_SECONDS) == data, "The volume holds something else."
            return time.monotonic() - start

        key = home()
        self._command("ssh", key, f"setsid sh -c {shlex.quote(CUT_OFF)} </dev/null >/dev/null 2>&1 &")
        cut_off = seconds_to_leave(key)
        eventually(lambda: healing.is_back(cluster, key), PATIENCE_SECONDS)
        deeds = healing.deeds(cluster, key)
        assert deeds == ["PoweredOff", "MarkedOutOfService", "PoweredOn", "TakenBack"], f"Healing has done {deeds}."

        key = home()
        actions = f"servers/{cluster.outputs()['nodes'][key]['server_id']}/actions"
        self._api.act(f"{actions}/poweroff", None)
        off = seconds_to_leave(key)
        self._api.act(f"{actions}/poweron", None)
        eventually(lambda: healing.is_back(cluster, key), PATIENCE_SECONDS)
        self._delete_with_volumes("namespace/till")
        return f"the data was back after {cut_off:.0f} s for a cut network, and {off:.0f} s for a server that was off"

    def scale_up(self):
        self.cluster.change(nodePools={"web": {"count": 1, "serverType": self._type}})
        self._has_nodes(4)
        self._page()

    def scale_down(self):
        self.cluster.change(nodePools=None)
        self._has_nodes(3)
        self._page()

    def upgrade(self):
        self.cluster.note(self._command("upgrade", "--to", LAST_VERSION, "--yes"))
        eventually(lambda: set(self.cluster.versions().values()) == {LAST_VERSION})
        self._has_nodes(3)
        self._page()

    def replace_a_control_plane(self):
        old = self.cluster.name_of("control-plane-0")
        self.cluster.replace("control-plane-0")
        assert self.cluster.name_of("control-plane-0") != old, "The server is still the same."
        self._has_nodes(3)
        self._page()

    def backup_of_a_volume(self):
        if not self._bucket:
            raise Skipped("no bucket is given")
        cluster, backups = self.cluster, {"s3": self._bucket | {"folder": account.NAME}, "volumes": {"enabled": True}}
        cluster.change(backups=backups, addons=mirror.VELERO if is_in_lab() else {})
        cluster.apply(*stateful.objects("shop"))
        data = stateful.write(cluster, "shop")

        self._command("volumes", "take")
        self._delete_with_volumes("namespace/shop")
        self._command("volumes", "restore", "shop", "--yes")
        assert stateful.read(cluster, "shop", seconds=PATIENCE_SECONDS) == data, "The volume holds something else."
        assert stateful.run(cluster, "shop", "echo $WORD") == stateful.secret_of("shop"), "The Secret is another."
        self._delete_with_volumes("namespace/shop")

    def snapshot_and_restore(self):
        """Into a new stack, once the first is destroyed, so that no more servers are needed."""
        if not self._bucket:
            raise Skipped("no bucket is given")
        source, word, bucket = self.cluster, secrets.token_hex(8), self._bucket | {"folder": account.NAME}
        source.kubectl("create", "configmap", "heirloom", f"--from-literal=word={word}")
        source.kubectl("delete", "service", "own", "--wait=false")  # Or the copy would order a further balancer.
        eventually(lambda: len(self._api.all("load_balancers")) == 2, PATIENCE_SECONDS)
        said = self._command("ssh", "control-plane-0", "k3s etcd-snapshot save --name live-$(date +%s) 2>&1")
        saved = re.search(r"Snapshot (\S+) saved", said)
        assert saved, said
        restore = {"snapshot": saved[1], "k3sToken": source.outputs()["k3s_token"], "s3": bucket}
        self.destroy()

        self._new_stack(f"{account.NAME}-copy", control_planes=1, version=LAST_VERSION)
        self.cluster.change(restore=restore)
        self._has_nodes(1)
        assert self.cluster.get("configmap", "heirloom")["data"] == {"word": word}, "The ConfigMap is another."
        self._page()

    def destroy(self):
        self.cluster.destroy("--skip-preview")
        self.cluster = None
        left = [pair for pair in account.holdings(self._api) if account.is_ours(*pair)]
        assert not left, f"`destroy` left these:\n{account.describe(left)}"

    def _new_stack(self, name, *, control_planes, version):
        self.cluster = Cluster.of_program(name)
        self.cluster.edit(
            **mirror_settings() if is_in_lab() else {},
            location=self._location,
            k3sVersion=version,
            controlPlane={"count": control_planes, "serverType": self._type},
        )

    def _command(self, *arguments):
        return self.cluster.run("kube-hetzner", "--cwd", self.cluster.folder, "--stack", self.cluster.name, *arguments)

    def _has_nodes(self, count):
        servers = {server["name"] for server in self._api.all("servers") if account.is_ours("servers", server)}
        nodes = {node["metadata"]["name"]: is_ready(node) for node in self.cluster.get("nodes")}
        assert len(servers) == count, f"The servers are {servers}."
        assert nodes == dict.fromkeys(servers, True), f"The servers are {servers}, and the ready Nodes {nodes}."

    def _page(self):
        return eventually(lambda: web_app.visit(self.cluster.outputs()["ingress_ip"]), PATIENCE_SECONDS)
