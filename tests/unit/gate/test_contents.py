"""What an edit of the manifests, charts and add-ons may take with it. The lab has the cases that need a real API."""

import json

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.addons.helm.records import HelmRecord
from kube_hetzner.addons.wanted import Wanted
from kube_hetzner.gate.contents.kinds import Kind, Kinds
from kube_hetzner.gate.contents.survey import Contents, LiveObject
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.values.manifests import Identity
from tests.unit.graph import build
from tests.unit.releases.programs import CLUSTERS_OF_THE_FIRST_RELEASE, CLUSTERS_OF_THE_SECOND_RELEASE

CLUSTERS = CLUSTERS_OF_THE_FIRST_RELEASE | CLUSTERS_OF_THE_SECOND_RELEASE
NAMESPACED = [("", "PersistentVolumeClaim"), ("", "ConfigMap"), ("", "Service"), ("apps", "StatefulSet")]
KINDS = Kinds({each: Kind(*each, "v1", "", is_namespaced=True) for each in NAMESPACED})
CLAIM, SHOP = Identity("", "PersistentVolumeClaim", "shop", "data"), Identity("", "Namespace", "", "shop")
DATABASE = Identity("apps", "StatefulSet", "shop", "db")
CHART = {"charts": {"shop": {"chart": "oci://charts.test/shop", "version": "1.0.0"}}}
SILENT = Contents(silence="the API does not answer")


def manifest(kind, name, *, version="v1", namespace=None, **spec):
    thing = {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}
    return {"manifests": {"m": json.dumps(thing)}}


def database(**spec):
    policy = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    return manifest("StatefulSet", "db", version="apps/v1", namespace="shop", **policy | spec)


def known(**facts):
    return Contents(is_known=True, kinds=KINDS, **facts)


def edit(before, after, contents):
    return build(after, state=build(before).checkpoint, contents=contents)


def record(status="deployed", **release):
    return HelmRecord("", {"info": {"status": status}, "namespace": "shop", **release})


ISSUER = manifest("ClusterIssuer", "letsencrypt", version="cert-manager.io/v1")
WITH_ISSUER = {"addons": {"cert_manager": {"enabled": True, "acme_email": "a@example.com"}}}
BALANCER = {"namespace": "shop", "type": "LoadBalancer"}
ROLE = {"version": "rbac.authorization.k8s.io/v1"}


@pytest.mark.parametrize(
    ("before", "after", "contents", "words"),
    [
        (database(), {}, known(volumes=[LiveObject(CLAIM, [("StatefulSet", "db")])]), f"delete the {CLAIM}, with"),
        (
            database(serviceName="a"),
            database(serviceName="b"),
            known(specs={DATABASE: {"serviceName": "a"}}),
            "spec.serviceName of the StatefulSet shop/db cannot change",
        ),
        (
            manifest("Service", "web", **BALANCER),
            manifest("Service", "web", clusterIP="10.43.0.9", **BALANCER),
            known(specs={Identity("", "Service", "shop", "web"): {"clusterIP": "10.43.0.7"}}),
            "would not have its load balancer and address",
        ),
        (manifest("Namespace", "shop") | CHART, CHART, known(), "would delete what charts.shop has in shop"),
        (
            CHART,
            {},
            known(uninstalled={"chart-shop": [SHOP]}, inhabitants={SHOP: [LiveObject(CLAIM, [("Pod", "db-0")])]}),
            f"uninstalling shop/shop would delete the {CLAIM}, which the Namespace shop holds",
        ),
        (
            {},
            {"addons": {"traefik": {"enabled": False}}},
            known(uninstalled={"traefik": [CLAIM]}, volumes=[LiveObject(CLAIM)]),
            "addons.traefik: uninstalling traefik/traefik would delete",
        ),
        (
            manifest("ClusterRole", "r", namespace="shop", **ROLE),
            manifest("ClusterRole", "r", **ROLE),
            known(),
            "would delete the ClusterRole r, which manifests.m has now",
        ),
        (ISSUER, WITH_ISSUER, known(), "ClusterIssuer letsencrypt, which addons.cert_manager has now"),
        (WITH_ISSUER, ISSUER | {"addons": {"cert_manager": {"enabled": True}}}, known(), "which manifests.m has now"),
        (
            {"charts": {"cert-manager": CHART["charts"]["shop"]}},
            WITH_ISSUER,
            known(uninstalled={"chart-cert-manager": []}),
            "addons.cert_manager: is the release cert-manager/cert-manager, which this `up` would then uninstall",
        ),
        ({}, WITH_ISSUER, known(records={"cert-manager": record()}), "somebody else has installed the release"),
        (CHART, {}, SILENT, "charts.shop: this edit deletes from the cluster, and nobody can tell"),
        (database(), {}, SILENT, "manifests: this edit deletes from the cluster, and nobody can tell"),
    ],
)
def test_what_would_take_something_with_it_is_refused(before, after, contents, words):
    with pytest.raises(SettingsError) as refused:
        edit(before, after, contents)
    assert words in str(refused.value)


def test_a_namespace_may_go_with_its_own_chart_and_what_that_has_made():
    config, secret = (
        Identity("", "ConfigMap", "shop", "c"),
        Identity("", "Secret", "shop", "sh.helm.release.v1.shop.v1"),
    )
    pod = LiveObject(Identity("", "Pod", "shop", "p"), [("ReplicaSet", "r")])
    inhabitants = {SHOP: [LiveObject(config), LiveObject(secret, release="shop"), pod]}
    contents = known(uninstalled={"chart-shop": [config]}, inhabitants=inhabitants)
    assert not edit(manifest("Namespace", "shop") | CHART, {}, contents).of("Namespace")


@pytest.mark.parametrize(
    ("contents", "is_held"),
    [(known(specs={CLAIM: {"storageClassName": "fast"}}), True), (known(), False)],
    ids=["the claim has that class", "it has been deleted on purpose"],
)
def test_a_field_that_is_spelled_out_stays_as_it_is_stored(contents, is_held):
    before, after = (
        manifest(CLAIM.kind, "data", namespace="shop", **spec) for spec in ({}, {"storageClassName": "fast"})
    )
    [claim] = edit(before, after, contents).of(CLAIM.kind).values()
    assert ("storageClassName" not in claim.inputs["spec"]) == is_held


def test_any_other_version_of_an_objects_api_is_the_same_object():
    before, after = (manifest("Order", "o", version=f"shop.test/{version}") for version in ("v1alpha7", "v1"))
    [order] = edit(before, after, known()).of("Order").values()
    assert [alias.spec.type for alias in order.request.aliases] == ["kubernetes:shop.test/v1alpha7:Order"]


@pytest.mark.parametrize(
    ("contents", "is_retained"),
    [
        (known(), False),
        (known(records={"chart-shop": record("pending-install")}), False),
        (known(records={"chart-shop": record()}), True),
        (SILENT, True),
    ],
)
def test_only_a_release_that_we_have_surely_installed_is_ever_uninstalled(contents, is_retained):
    first = edit({}, CHART, contents)
    later = build(CHART, state=first.checkpoint, contents=known())
    assert [graph["Release", "c-chart-shop"].request.retainOnDelete for graph in (first, later)] == [is_retained] * 2


def test_what_helm_keeps_does_not_count_as_deleted():
    kept = "metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}"
    documents = [f"{{apiVersion: v1, kind: {CLAIM.kind}, {each}}}" for each in (kept, "metadata: {name: data}")]
    assert record(manifest="---\n# Source: empty.yaml\n---\n" + "\n---\n".join(documents)).objects == [CLAIM]


@pytest.mark.parametrize("feature", CLUSTERS)
def test_the_gate_expects_the_releases_that_the_cluster_makes(feature):
    settings = Settings.parse(CLUSTERS[feature])
    prefix = f"c-g{settings.generation}-" if settings.generation else "c-"
    made = {
        name.removeprefix(prefix): (each.inputs["namespace"], each.inputs["name"])
        for name, each in build(CLUSTERS[feature]).of("Release").items()
    }
    assert Wanted.of_cluster(settings).releases == made
