import pytest

from kube_hetzner.settings.ingress_health import health_port
from kube_hetzner.settings.model import Ingress


@pytest.mark.parametrize(
    ("ingress", "values", "port"),
    [
        ({}, {}, 6451),
        ({"target_ports": {"http": 6451}, "extra_ports": {"a": {"port": 6452}}}, {}, 6453),
        ({}, {"ports": {"traefik": {"hostPort": 9000}}}, 9000),
        ({}, {"ports": {"traefik": {"hostPort": None}}}, None),
        ({}, {"ports": {"traefik": None}}, None),
        ({}, {"hostNetwork": True}, 8080),
    ],
)
def test_the_check_follows_the_users_own_ports_and_values(ingress, values, port):
    assert health_port(Ingress.parse(ingress), values) == port
