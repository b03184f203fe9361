"""How the files of Terraform are read: their syntax, their expressions and their variables."""

import codecs

import click
import pytest

from kube_hetzner.cli.init import other_tools
from kube_hetzner.cli.init.terraform import read_module

from .kube_tf import TOKEN, VERSION_2
from .test_hetzner_k3s import left_out
from .test_init import files_in, refusal, run_init, settings_in, unwrapped

BESIDE = """\
locals {
  word  = "two"
  map   = { list = [1, { deep = "end" }], "a.b" : 2 }
  loop  = local.loop
}
variable "size" { default = "small" }
variable "open" {}
variable "hidden" {
  sensitive = true
  default   = "x"
}
variable "filled" {
  type    = object({ a = optional(number, 1) })
  default = {}
}
"""


@pytest.fixture
def read(tmp_path):
    """Reads a module whose input `it` is this expression, in a folder with these further files."""

    def read(expression, files=None, var_files=()):
        module = f'module "a" {{\n  control_plane_nodepools = []\n  it = {expression}\n}}\n'
        for name, text in {"kube.tf": module, "variables.tf": BESIDE, **(files or {})}.items():
            (tmp_path / name).write_text(text)
        return read_module(tmp_path / "kube.tf", [tmp_path / name for name in var_files])

    return read


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ('"a \\"b\\"\\n\\u00e4 $${c} %%{d} $e 5% # f"', 'a "b"\nä ${c} %{d} $e 5% # f'),
        ('"${local.word}-${3}-${true}"', "two-3-true"),
        ('"${local.map.list}"', [1, {"deep": "end"}]),
        ('[local.map["a.b"], local.map.list[1].deep, local.map.list.0, (1e1), 2.5,]', [2, "end", 1, 10, 2.5]),
        ('{ (local.word) = 1, word = 2, 3 = "c" }', {"two": 1, "word": 2, "3": "c"}),
        ('var.size == "small" ? 1 : var.open', 1),
        ("(\n local.word\n != null\n ? 1 # Why.\n : 2\n)", 1),
        ('trimspace(file("${path.module}/note.txt"))', "a note"),
        ('<<-EOT\n    a ${local.word} \\n "$${b}"\n      c\n  EOT', 'a two \\n "${b}"\n  c\n'),
        ("<<EOT\n  a\nEOT", "  a\n"),
    ],
)
def test_an_expression_has_the_value_that_terraform_gives_it(read, expression, value):
    assert read(expression, {"note.txt": "a note\r\n"}).top.value("it") == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("[1, var.open]", "var.open has no default, and no .tfvars file sets it"),
        ("var.other", "no file in the folder declares var.other"),
        ("var.hidden", "var.hidden is marked as sensitive"),
        ("var.filled", "the type of var.filled adds defaults with optional()"),
        ("local.loop", "local.loop depends on itself"),
        ("local.map.other", "it asks for an item that is not there"),
        ("data.http.me.body", "only Terraform knows data.http"),
        ("yamlencode({ a = 1 })", "it calls yamlencode()"),
        ('file("missing")', "the file that it names cannot be read"),
        ("[for a in [1] : a]", "it holds a loop"),
        ("1 + 1", "it uses +"),
        ('"3" == 3 ? 1 : 2', "it uses =="),
        ('"%{ if true }a%{ endif }"', "it holds a template directive"),
        ("<<EOT\n%{ if true }a%{ endif }\nEOT", "it holds a template directive"),
        ('"C:\\Users"', "it has a backslash"),
    ],
)
def test_what_is_not_certain_is_listed_with_its_cause(read, expression, cause):
    old = read(expression)
    assert "it" not in old.top
    assert any(each.startswith(f"it: It could not be resolved, as {cause}") for each in old.left_out())


def test_a_variable_comes_from_the_last_place_that_terraform_looks_at(read, monkeypatch):
    monkeypatch.setenv("TF_VAR_size", "environment")
    assert read("var.size").top.value("it") == "environment"
    for name in ("terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"):
        text = f'{{"size": "{name}"}}' if name.endswith("json") else f'size = "{name}"'
        assert read("var.size", {name: text}).top.value("it") == name

    assert "is set in prod.tfvars" in read("var.size", {"prod.tfvars": 'size = "prod"'}).left_out()[0]
    assert read("var.size", var_files=["prod.tfvars"]).top.value("it") == "prod"


@pytest.mark.parametrize(
    ("expression", "files", "message"),
    [
        (f'"{TOKEN}\n  b = "c"', {}, "Line 3 of .*kube.tf has a quote that is not closed"),
        ('"a\nb"', {}, "Line 3 of .*kube.tf has a quote that is not closed"),
        ("\u201ca\u201d", {}, "Line 3 of .* Use plain double quotes"),
        ("\u00a01", {}, "Line 3 of .* has the character U.00A0"),
        ("<<EOT\na", {}, "Line 3 of .* starts a heredoc that never ends"),
        ("{\n", {}, "a bracket is still open"),
        (f'["a" "{TOKEN}"]', {}, "Line 3 of .* is not valid HCL from column 13 on"),
        ("1\n  it = 2", {}, "Line 4 of .* sets what an earlier line of its block has set"),
        ("1", {"terraform.tfvars": "a = 1\n<<<<<<< HEAD\n"}, "Line 2 of .*terraform.tfvars starts a merge conflict"),
        ("1", {"terraform.tfvars.json": "{\n,}"}, "Line 2 of .* is not valid JSON"),
        ("1", {"my_override.tf": ""}, "my_override.tf overrides the other files"),
        ("1", {"large.tf": " " * 2**21}, "large.tf is larger than 1 MiB"),
        ("[" * 2000 + "]" * 2000, {}, "nested too deeply"),
        (
            "local.a40",
            {
                "a.tf": 'locals {\na0 = "'
                + "a" * 9999
                + '"\n'
                + "".join(f"a{n + 1} = [local.a{n}, local.a{n}]\n" for n in range(40))
                + "}"
            },
            "come to more than 250,000 values or 8 MiB",
        ),
        ('1\n}\nmodule "b" {\ncontrol_plane_nodepools = []', {}, "has several clusters, a and b"),
        ("1", {"kube.tf": 'module "a" {}'}, "has no module with control_plane_nodepools"),
    ],
    ids=range(16),
)
def test_a_file_that_cannot_be_read_gets_its_line_and_the_cause(read, expression, files, message):
    with pytest.raises(click.ClickException, match=message) as raised:
        read(expression, files)
    assert TOKEN not in raised.value.message


def converted(tmp_path, name, content):
    (tmp_path / name).mkdir()
    (tmp_path / name / "kube.tf").write_bytes(content)
    return tmp_path / name / "shop", "--from", tmp_path / name / "kube.tf"


def test_a_file_from_windows_gives_the_same_project(tmp_path):
    clean = converted(tmp_path, "clean", VERSION_2.encode())
    windows = converted(tmp_path, "windows", codecs.BOM_UTF8 + VERSION_2.strip().replace("\n", "\r\n").encode())
    run_init(*clean)
    run_init(*windows)
    assert files_in(windows[0]) == files_in(clean[0])
    for encoding in ("utf-16", "cp1252"):
        assert "is not text in UTF-8" in refusal(*converted(tmp_path, encoding, VERSION_2.encode(encoding)))


def with_input(line):
    return VERSION_2.replace("  agent_nodepools", f"  {line}\n  agent_nodepools").encode()


def test_the_modules_default_does_not_stand_in_for_an_unresolved_input(tmp_path):
    shop, *flag = converted(tmp_path, "old", with_input("enable_cert_manager = var.certificates"))
    said = left_out(run_init(shop, *flag))
    assert "enable_cert_manager: It could not be resolved" in said
    assert "The nearest is addons.certManager" in said
    assert "certManager" not in settings_in(shop, "prod")["addons"]


def test_an_unresolved_input_that_the_cluster_needs_stops_it(tmp_path):
    content = with_input("firewall_ssh_source = [data.http.me.body]").replace(b"count       = 1", b"count = var.web")
    said = unwrapped(refusal(*converted(tmp_path, "old", content)))
    assert "agent_nodepools[0].count: no file in the folder declares var.web." in said
    assert "firewall_ssh_source: only Terraform knows data.http." in said


def test_the_token_is_not_copied_even_where_its_input_is_unresolved(tmp_path):
    shop, *flag = converted(tmp_path, "old", VERSION_2.replace("tier=web", "tier=${local.hcloud_token}").encode())
    assert TOKEN not in run_init(shop, *flag) + b"".join(files_in(shop).values()).decode()


def test_a_bucket_whose_key_is_sensitive_still_gets_its_commands(tmp_path):
    bucket = 'etcd_s3_backup = { etcd-s3-bucket = "kept", etcd-s3-secret-key = var.hcloud_token }'
    assert "--path backups.s3.bucket kept" in run_init(*converted(tmp_path, "old", with_input(bucket)))


def test_without_the_parser_it_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setattr(other_tools, "find_spec", lambda name: None)
    assert "kube-hetzner[terraform]" in refusal(*converted(tmp_path, "old", VERSION_2.encode()))
