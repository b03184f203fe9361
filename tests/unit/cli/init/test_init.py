"""`kube-hetzner init`, as a user runs it. Hetzner is the stand-in API, or there is no token."""

import json
import os
import pty
import re
import runpy
import subprocess
import sys
from pathlib import Path

import click
import jsonschema
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import example, given
from hypothesis import strategies as st

from kube_hetzner.cli.init import init, project_files
from kube_hetzner.cli.init.stacks import NewStack
from kube_hetzner.engine.environment import LOWEST_PULUMI
from kube_hetzner.errors import KubeHetznerError
from tests.lab.places import CHECKOUT
from tests.lab.setup import conda
from tests.unit.graph import run
from tests.unit.settings.test_properties import TEXT, seeded

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMoUBlS7BFlXUS8oiJ2wmcddw9/CswnXo/UFXJjf9dzL admin@example.com"
PROGRAM = [sys.executable, "-c", "from kube_hetzner.cli.init import init; init()", "--no-setup"]


def environment(hetzner):
    return {"HCLOUD_TOKEN": hetzner.token if hetzner else "", "HCLOUD_ENDPOINT": hetzner.endpoint if hetzner else ""}


def run_init(*arguments, hetzner=None, sets_up=False, **env):
    """What it prints."""
    arguments = [*map(str, arguments), *["--no-setup"] * (not sets_up)]
    env = environment(hetzner) | env
    return CliRunner().invoke(init, arguments, env=env, standalone_mode=False, catch_exceptions=False).output


def refusal(folder, *arguments, **options):
    with pytest.raises((click.ClickException, KubeHetznerError)) as raised:
        run_init(folder, *arguments, **options)
    assert not folder.exists()
    return str(raised.value)


def unwrapped(text):
    return " ".join(text.split())


def settings_in(folder, stack):
    config = yaml.safe_load((folder / f"Pulumi.{stack}.yaml").read_text())["config"]
    return {key.partition(":")[2]: value for key, value in config.items()}


def resources_of(folder, stack):
    """Checks the stack file against the project's schema, and runs the project's program with it on Pulumi's mocks."""
    text = (folder / f"Pulumi.{stack}.yaml").read_text()
    schema = json.loads((folder / re.match(r"# yaml-language-server: \$schema=(.*)", text)[1]).read_text())
    jsonschema.validate(yaml.safe_load(text), schema)
    config = yaml.safe_load(text)["config"]
    config = {key: value if isinstance(value, str) else json.dumps(value) for key, value in config.items()}
    project = yaml.safe_load((folder / "Pulumi.yaml").read_text())["name"]
    return run(lambda: runpy.run_path(str(folder / "__main__.py"))["cluster"], config=config, project=project)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "shop"


@pytest.mark.parametrize(("stack", "servers", "balancers"), [("dev", 1, 0), ("prod", 6, 2)])
def test_the_program_builds_each_stack(shop, stack, servers, balancers):
    run_init(shop)
    graph = resources_of(shop, stack)
    assert (len(graph.of("Server")), len(graph.of("LoadBalancer"))) == (servers, balancers)
    assert f"shop-{stack}-control-plane-0" in graph.of("Server")
    assert settings_in(shop, stack)["protect"] == (stack == "prod")


def test_the_suggestions_in_a_stack_file_work_once_uncommented(shop):
    run_init(shop)
    file = shop / "Pulumi.dev.yaml"
    file.write_text(re.sub(r"(?m)^  # (shop:|  )", r"  \1", file.read_text()))
    assert {"nodePools", "firewall", "addons"} <= settings_in(shop, "dev").keys()
    assert len(resources_of(shop, "dev").of("Server")) == 3


def test_the_keys_are_those_that_pulumi_config_set_writes_and_the_schema_checks_them(shop):
    run_init(shop)
    assert {key.partition(":")[0] for key in yaml.safe_load((shop / "Pulumi.prod.yaml").read_text())["config"]} == {
        "shop"
    }
    schema = json.loads((shop / "kube-hetzner.schema.json").read_text())
    jsonschema.validate({"config": {"shop:databaseName": "orders"}}, schema)
    with pytest.raises(jsonschema.ValidationError, match="cuont"):
        jsonschema.validate({"config": {"shop:controlPlane": {"cuont": 3}}}, schema)


def test_a_folder_with_a_providers_name_gives_the_project_another(tmp_path):
    run_init(tmp_path / "kubernetes")
    assert settings_in(tmp_path / "kubernetes", "dev")["name"] == "kubernetes-cluster-dev"


def test_the_workflow_installs_a_pulumi_that_the_library_accepts(shop):
    run_init(shop)
    assert f"pulumi-version: ^{LOWEST_PULUMI}\n" in (shop / ".github/workflows/cluster.yml").read_text()


def test_only_a_command_that_keeps_githubs_token_from_the_program_gets_it(shop):
    run_init(shop)
    jobs = yaml.safe_load((shop / ".github/workflows/cluster.yml").read_text())["jobs"]
    commands = [step["run"] for job in jobs.values() for step in job["steps"] if "GITHUB_TOKEN" in step.get("env", {})]
    assert [bool(re.search("--(comment-on|approved-for|pull-request)", each)) for each in commands] == [True] * 3


def test_the_workflow_passes_actionlint(shop):
    run_init(shop)
    linters = subprocess.check_output([sys.executable, "-m", conda.__name__], text=True, cwd=CHECKOUT).strip()
    env = os.environ | {"PATH": f"{linters}:{os.environ['PATH']}"}
    assert subprocess.run(["actionlint", shop / ".github/workflows/cluster.yml"], env=env).returncode == 0


def test_importing_the_command_loads_nothing_heavy():
    code = "import sys, kube_hetzner.cli.init; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pulumi", "pydantic", "hcloud", "rich"}.isdisjoint(loaded)


def test_flags_take_the_place_of_questions(shop, tmp_path):
    (tmp_path / "me.pub").write_text(f"{KEY}\r\n")
    flags = ["--location", "ASH", "--server-type", "cpx31", "--workers", "0", "--ssh-key", tmp_path / "me.pub"]
    run_init(shop, "--name", "1e3", *flags)
    prod = settings_in(shop, "prod")
    assert prod["controlPlane"] == {"count": 3, "serverType": "cpx31", "locations": ["ash"]}
    assert (prod["ssh"], "nodePools" in prod) == ({"authorizedKeys": [KEY]}, False)
    assert (shop / "Pulumi.yaml").read_text().startswith("name: '1e3'\n")


def test_many_workers_get_a_larger_load_balancer(shop):
    run_init(shop, "--workers", 26)
    assert settings_in(shop, "prod")["ingress"]["loadBalancerType"] == "lb21"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--name", "My Shop"], "--name: 'My Shop' cannot start a host name"),
        (["--name", "hcloud"], "--name: Pulumi has settings of its own under the name hcloud"),
        (["--name", "shop-"], "--name: 'shop-' cannot start a host name"),
        (["--name", "s" * 40], "Shorten the cluster's name by 6"),
        (["--location", "berlin"], "--location: 'berlin' is not a Hetzner location"),
        (["--server-type", "big"], "--server-type: 'big' is not the name of a server type"),
        (["--server-type", "cx22"], "--server-type: Hetzner sells no cx22 in nbg1. In stock in nbg1: cx23"),
        (["--workers", "99"], "--workers: makes 104 servers and load balancers"),
        (["--ssh-key", "./missing.pub"], "--ssh-key: there is no file ./missing.pub"),
        (["--domain", "*.example.com"], "--domain: This is not a domain"),
        (["--domain", "192.0.2.7"], "--domain: This is not a domain"),
        (["--domain", "example.com/shop"], "--domain: This is not a domain"),
        (["--domain", "example.com", "--email", "me"], "--email: 'me' is not an e-mail address"),
        (["--email", "me@example.com"], "--email goes with --domain"),
        (["--from", __file__, "--workers", "0"], "--from takes the location"),
    ],
)
def test_a_bad_flag_writes_nothing(shop, hetzner, flags, message):
    assert message in refusal(shop, *flags, hetzner=hetzner)


def test_it_shows_what_is_in_stock_and_takes_the_cheapest(shop, hetzner):
    hetzner.project.set_conditions(sold_out=["cx"])
    output = run_init(shop, hetzner=hetzner)
    assert re.search(r"cpx22 +x86 +2 +4 GB +40 GB +7\.00", output)
    assert " cx23" not in output
    assert "dev: This cluster costs 7.50 EUR a month" in output
    assert settings_in(shop, "dev")["controlPlane"]["serverType"] == "cpx22"


def test_a_sold_out_type_is_only_a_warning(shop, hetzner):
    hetzner.project.set_conditions(sold_out=["cx"])
    assert "dev: cx23 is sold out in nbg1" in run_init(shop, "--server-type", "cx23", hetzner=hetzner)
    assert settings_in(shop, "prod")["controlPlane"]["locations"] == ["nbg1"]


@pytest.mark.parametrize(
    ("token", "reason"), [("", "HCLOUD_TOKEN is not set"), ("a" * 64, "unauthorized"), ("cut\noff", "has 7 characters")]
)
def test_without_a_good_token_it_says_what_it_could_not_show(shop, hetzner, token, reason):
    output = unwrapped(run_init(shop, hetzner=hetzner, HCLOUD_TOKEN=token))
    assert "Stock and prices are not shown" in output
    assert reason in output
    assert "serverType" not in settings_in(shop, "dev")["controlPlane"]


def test_on_a_terminal_it_asks_and_asks_again_after_a_bad_answer(shop, hetzner):
    ours, its = pty.openpty()
    os.write(ours, b"\nberlin\nhel1\ncx22\ncx33\nmany\n2\nbackups\ns3.test/backups\n\n")
    env = os.environ | environment(hetzner)
    subprocess.run([*PROGRAM, shop], stdin=its, stdout=its, stderr=its, env=env, check=True, timeout=60)
    os.close(its)
    output = os.read(ours, 2**16).decode()
    os.close(ours)
    assert "Project name [shop]" in output
    assert "'berlin' is not a Hetzner location" in output
    assert "Hetzner sells no cx22 in hel1" in output
    assert settings_in(shop, "prod")["backups"]["s3"] == {"endpoint": "s3.test", "bucket": "backups"}
    worker = {"count": 2, "serverType": "cx33", "locations": ["hel1", "fsn1", "nbg1"]}
    assert settings_in(shop, "prod")["nodePools"] == {"worker": worker}


def test_it_does_not_wait_for_a_pipe_that_stays_open(shop):
    env = os.environ | environment(None)
    with subprocess.Popen([*PROGRAM, shop], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        assert process.wait(timeout=30) == 0
        assert b"\x1b" not in process.stdout.read()


@seeded(25)
@given(TEXT | st.sampled_from(["a\n\n", "a \n\tb\n", "a\n  \nb", " a\nb", "#\n...\n", "a\r\nb", "ä\nb"]))
@example("a\n\n")
@example("a\n  \n...\n")
def test_any_text_is_read_back_from_a_stack_file_as_it_was_given(text):
    setup = {"files": {"/a": {"content": text}}}
    stack = NewStack("shop", "dev", "A test.", {"node_setup": setup, "protect": False})
    written = project_files.render("shop", [stack], "")["Pulumi.dev.yaml"]
    assert yaml.load(written, yaml.CSafeLoader)["config"]["shop:nodeSetup"] == setup


def test_it_names_all_that_is_in_the_way_and_writes_nothing(shop):
    shop.mkdir()
    for name in (".gitignore", ".github", "Pulumi.yml", "notes.txt"):
        (shop / name).write_text("mine")
    (shop / "__main__.py").symlink_to("nowhere")
    before = files_in(shop)
    with pytest.raises(click.ClickException) as raised:
        run_init(shop)
    named = {Path(line.strip()).name for line in raised.value.message.splitlines()[1:]}
    assert named == {".gitignore", ".github", "Pulumi.yml", "__main__.py"}
    assert files_in(shop) == before


def test_a_file_that_appears_meanwhile_is_kept_and_all_else_is_taken_back(tmp_path):
    (tmp_path / "late").write_text("mine")
    with pytest.raises(click.ClickException, match="late: File exists"):
        project_files.write(tmp_path, {"new/folder/file": "ours", "late": "ours"})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("late", "mine")]


def test_further_settings_reach_both_stacks_in_any_spelling_and_text_stays_text(shop, tmp_path):
    (tmp_path / "more.yaml").write_text(
        "k3s_download_url: https://mirror.example/k3s\n"
        "Control-Plane: {labels: {snake_case: 010, version: 1.10, spot: no, day: 2026-01-02, size: 1e3}}\n"
        "addons: {cert_manager: {values: {extra_args: [1, 0.5, true]}}}\n"
    )
    run_init(shop, "--settings", tmp_path / "more.yaml")
    labels = {"snake_case": "010", "version": "1.10", "spot": "no", "day": "2026-01-02", "size": "1e3"}
    for stack, count in {"dev": 1, "prod": 3}.items():
        settings = settings_in(shop, stack)
        assert settings["k3sDownloadUrl"] == "https://mirror.example/k3s"
        assert (settings["controlPlane"]["labels"], settings["controlPlane"]["count"]) == (labels, count)
        assert settings["addons"] == {"certManager": {"values": {"extra_args": [1, 0.5, True]}}}
    assert resources_of(shop, "dev").of("Server")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nodePool: {}", "nodePool (dev, prod): is not a setting. Did you mean node_pools?"),
        ("firewall: {apiSources: [192.0.2.1]}", "firewall.api_sources (prod): cannot restrict a load balancer"),
        ("controlPlane: {serverType: cpx11}", "Hetzner sells no cpx11 in nbg1"),
        ("k3sVersion: 1\nk3s_version: 2", "k3s_version: is given twice"),
        ("hcloudToken: hunter2", "hcloud_token: is a secret"),
        ("backups: {s3: {secretKey: hunter2}}", "backups.s3.secret_key: is a secret"),
        ("registries: {configs: {a.io: {auth: {password: hunter2}}}}", "auth.password: is a secret"),
        ("k3sDownloadUrl: https://me:hunter2@mirror.example", "k3s_download_url: is a secret"),
        ("image: 'hunter2\nlocation: x", "is not valid YAML"),
        ("image: &a [*a]", "an alias to a value that holds it"),
        ("- hunter2", "holds no settings"),
    ],
)
def test_bad_or_secret_further_settings_are_refused(shop, tmp_path, hetzner, text, message):
    (tmp_path / "more.yaml").write_text(text)
    refused = refusal(shop, "--settings", tmp_path / "more.yaml", hetzner=hetzner)
    assert message in refused
    assert "hunter2" not in refused


@pytest.mark.parametrize(
    "address",
    [
        "fsn1.your-objectstorage.com/my-backups",
        " https://FSN1.your-objectstorage.com/my-backups/\r",
        "my-backups.fsn1.your-objectstorage.com",
        "https://my-backups.fsn1.your-objectstorage.com/",
    ],
)
def test_a_bucket_turns_both_kinds_of_backup_on_for_prod(tmp_path, address):
    said = run_init(tmp_path / "shop", "--bucket", address)
    dev, prod = (yaml.safe_load((tmp_path / f"shop/Pulumi.{name}.yaml").read_text()) for name in ("dev", "prod"))
    s3 = {"endpoint": "fsn1.your-objectstorage.com", "bucket": "my-backups"}
    assert prod["config"]["shop:backups"] == {"s3": s3, "volumes": {"enabled": True}}
    assert "shop:backups" not in dev["config"]
    assert "pulumi config set --stack prod --secret --path backups.s3.secretKey" in said


@pytest.mark.parametrize("address", ["my-backups", "s3://my-backups", "s3.test/a/b", "https://key:secret@s3.test/a"])
def test_what_is_no_address_of_a_bucket_is_refused(tmp_path, address):
    assert "--bucket: This is not the address of a bucket" in refusal(tmp_path / "shop", "--bucket", address)
