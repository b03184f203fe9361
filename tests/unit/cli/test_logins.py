"""What `kubeconfig --user` refuses before it asks the cluster. The lab tries the logins themselves."""

import shlex

import pytest

from kube_hetzner.cli import main


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ("--user kim", "needs --user and --role"),
        ("--role view", "needs --user and --role"),
        ("--for 1h", "needs --user and --role"),
        ("--user kim --role view --merge", "takes no --merge"),
        ("--user kim --role owner", "--role"),
        ("--user '' --role view", "--user"),
        ("--user 'Kim Lee' --role view", "--user"),
        ("--user ../kim --role view", "--user"),
        (f"--user {'k' * 64} --role view", "--user"),
        ("--user kim --role edit --namespace ''", "--namespace"),
        ("--user kim --role edit --namespace kube-hetzner-logins", "--namespace"),
        ("--user kim --role view --for 9m", "from 10m to 720h"),
        ("--user kim --role view --for 721h", "from 10m to 720h"),
        ("--user kim --role view --for 8", "with units"),
    ],
)
def test_it_prints_no_kubeconfig(monkeypatch, capsys, options, refusal):
    monkeypatch.setattr("kube_hetzner.cli.stack.pulumi_cli.Stack.start_reading", lambda _: None)
    assert main(["kubeconfig", *shlex.split(options)]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert refusal in printed.err
