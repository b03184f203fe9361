"""The stand-in k3s must not exit where the real one goes on, or a scenario blames the product for a lost quorum."""

from tests.lab.k3s import etcd


def test_learners_are_left_alone_while_etcd_has_no_leader(monkeypatch, tmp_path):
    asked = []

    def etcdctl(endpoints, *arguments):
        asked.append(arguments[:2])
        return [{"Status": {"header": {"member_id": 7}}}]  # etcdctl leaves out a leader of 0.

    monkeypatch.setattr(etcd, "DATA", tmp_path)
    monkeypatch.setattr(etcd, "etcdctl", etcdctl)
    etcd.Etcd({"node-name": "a", "node-ip": "10.0.0.2"}, "v1.36.6+k3s1").manage_learners()
    assert asked == [("endpoint", "status")]
