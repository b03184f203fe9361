"""The example `https`, as far as the lab goes: its cert-manager issues nothing, so Traefik uses its own certificate."""

import requests
import urllib3

from tests.lab import client, mirror
from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack, mirror_settings
from tests.lab.waiting import eventually


def test_one_up_serves_the_app_under_the_users_domain(recwarn):
    assert len((CHECKOUT / "examples/https/Pulumi.shop.yaml").read_text().splitlines()) < 25
    project = client.Project(client.new_project(real_pods=True))
    project.add_zone("example.com")
    stack = Stack.of_example("https", "shop", HCLOUD_TOKEN=project.token)
    stack.use(mirror_settings())
    stack.use({"addons": mirror.DNS_WEBHOOK})
    stack.up()
    reply = eventually(lambda: requests.get("http://shop.example.com", verify=False, timeout=5))
    assert (reply.url, reply.text) == ("https://shop.example.com/", "Hello\n")
    assert recwarn.pop(urllib3.exceptions.InsecureRequestWarning)
    stack.destroy("--skip-preview")
    assert (project.inventory(), project.records("example.com")) == ({"zones": ["example.com"]}, {})
