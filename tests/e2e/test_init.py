"""A newcomer's first hour: from a wheel and an empty home folder to a page on HTTPS and back, with no file edited."""

import re

import pytest
import requests

from tests.lab import client
from tests.lab.waiting import eventually

from .newcomer import Newcomer

PASSPHRASE = "a marker for the passphrase"


@pytest.fixture
def project():
    project = client.Project(client.new_project(real_pods=True))
    project.add_zone("newcomer.test")
    yield project
    project.discard()


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")  # The lab's cert-manager issues nothing.
def test_three_commands_end_with_the_sample_page(project, tmp_path):
    user = Newcomer(tmp_path)
    answers = {"Hetzner API token": project.token}
    answers |= dict.fromkeys(["Project name", "Location", "Server type", "Workers in prod", "S3 bucket"], "")
    answers |= {"Domain for": "newcomer.test", "E-mail address": ""}
    answers |= dict.fromkeys(["Passphrase (", "Repeat for confirmation", "Enter your passphrase"], PASSPHRASE)
    screen = user.type(['kube-hetzner init shop --settings "$LAB_SETTINGS"', "cd shop", "pulumi up"], answers)

    assert re.findall(r"(?m)^    (\S.*)\r", screen)[:2] == ["cd shop", "pulumi up"]
    assert "https://dev.newcomer.test" in screen
    assert "needs_this_dns_record" not in screen
    eventually(lambda: "Your cluster serves" in requests.get("https://dev.newcomer.test", verify=False, timeout=5).text)
    [server], [wheel] = project.all("servers"), tmp_path.glob("*.whl")
    assert server["name"].startswith("shop-dev-control-plane-0")
    assert f"\nkube-hetzner @ {wheel.as_uri()}\n" in (tmp_path / "shop/requirements.txt").read_text()
    saved = (tmp_path / "shop/Pulumi.dev.yaml").read_text()  # Pulumi has written it again, with its salt.
    assert saved.startswith("# yaml-language-server: $schema=")
    assert "\n  # shop:nodePools:\n" in saved
    assert [secret for secret in (project.token, PASSPHRASE) if secret in screen + saved] == []

    merged = user.run(
        "cd shop",
        "kube-hetzner kubeconfig --merge",
        "kubectl config set-context --current --namespace kube-system",  # kubectl writes the file in its own way.
        "kube-hetzner kubeconfig --merge",
        "kubectl get nodes",
    )
    assert re.search(rf"(?s)Added the context shop-dev.*is up to date.*{server['name']} +Ready", merged)

    user.run("cd shop", f"PULUMI_CONFIG_PASSPHRASE='{PASSPHRASE}' pulumi destroy --skip-preview")
    assert (project.inventory(), project.records("newcomer.test")) == ({"zones": ["newcomer.test"]}, {})
