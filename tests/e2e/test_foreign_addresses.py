"""DNS records and Floating IPs that have gone to another owner, as in a move to another cluster."""

import pytest

pytestmark = pytest.mark.data_loss

ZONE = "foreign.test"
THEIRS = ["192.0.2.99"]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("foreign")
    project = cluster.project
    project.add_zone(ZONE)
    api, ingress = (
        project.call("POST", "floating_ips", name=name, type="ipv4", home_location="nbg1")["floating_ip"]["ip"]
        for name in ("api", "ingress")
    )
    project.call("POST", "servers", name="theirs", server_type="cx23", image="debian-13", start_after_create=False)
    names = [f"{name}.{ZONE}" for name in ("dropped", "moved", "moved-later", "*")]
    cluster.change(api={"floatingIp": api}, ingress={"floatingIp": ingress}, dns={"zone": ZONE, "names": names})
    return cluster


def give_record_away(project, name):
    project.call("DELETE", f"zones/{ZONE}/rrsets/{name}/A")
    project.call("POST", f"zones/{ZONE}/rrsets", name=name, type="A", records=[{"value": THEIRS[0]}])


def give_address_away(project, name):
    [address] = [each for each in project.all("floating_ips") if each["name"] == name]
    project.call("POST", f"floating_ips/{address['id']}/actions/assign", server=project.server("theirs")["id"])


def holders(project):
    servers = {server["id"]: server["name"] for server in project.all("servers")}
    return {address["name"]: servers.get(address["server"]) for address in project.all("floating_ips")}


def test_what_has_moved_stays_when_it_is_taken_out_of_the_settings(cluster):
    project = cluster.project
    give_record_away(project, "moved")
    give_address_away(project, "ingress")
    cluster.change(ingress={"floatingIp": None}, dns={"names": [f"moved-later.{ZONE}", f"*.{ZONE}"]})
    ours = [cluster.outputs()["ingress_ip"]]
    assert project.records(ZONE) == {"moved/A": THEIRS, "moved-later/A": ours, "*/A": ours}
    assert holders(project) == {"api": cluster.name_of("control-plane-0"), "ingress": "theirs"}


def test_what_has_moved_stays_in_a_destroy(cluster):
    """The API's address has gone to the other server, so the destroy must do without Kubernetes."""
    project = cluster.project
    give_record_away(project, "moved-later")
    give_address_away(project, "api")
    cluster.destroy("--skip-preview")
    assert project.records(ZONE) == {"moved/A": THEIRS, "moved-later/A": THEIRS}
    assert holders(project) == {"api": "theirs", "ingress": "theirs"}
    assert cluster.servers() == {"theirs"}
