"""The `lab` command."""

import argparse
import json
import sys

from . import client
from .faults import KINDS, REQUEST_KINDS
from .hetzner.records import public_ip


def show(project):
    for kind in client.KINDS:
        for thing in project.all(kind):
            addresses = [public_ip(thing)] if "public_net" in thing and public_ip(thing) else []
            addresses += [attachment["ip"] for attachment in thing.get("private_net", [])]
            print(f"{kind[:-1]:16} {thing['name']:44} {thing.get('status', ''):8} {' '.join(addresses)}".rstrip())


def count(_):
    counts = client.request_counts()
    for request, number in [*sorted(counts.items()), ("in all", sum(counts.values()))]:
        print(f"{number:6} {request}")


def set_conditions(project, **options):
    changes = {name: value for name, value in options.items() if value is not None}
    for name, value in project.set_conditions(**changes).items():
        print(f"{name:22}{json.dumps(value)}")


def inject(project, kind, seconds, **options):
    if kind in REQUEST_KINDS:
        assert seconds is None, f"{kind} takes --times, and not --seconds."
        project.fault(kind, **options)
    else:
        client.fault(kind, seconds=seconds, **options)


def print_new_project(_):
    print(client.new_project(real_pods=True))


def heal(project):
    client.heal()
    project.heal()


def main():
    parser = argparse.ArgumentParser("lab", description="Looks at the lab's cloud, and makes things go wrong in it.")
    commands = parser.add_subparsers(required=True)

    def command(name, summary, run, *arguments, **options):
        sub = commands.add_parser(name, help=summary, description=summary, **options)
        sub.set_defaults(run=run)
        for argument in arguments:
            sub.add_argument(argument)
        return sub

    command("list", "list what the project holds", show)
    command("requests", "count the API requests so far", count)
    command("token", "print a further token for the same project", lambda project: print(project.new_token()))
    command("project", "print a token for a new, empty project", print_new_project)
    for action in ("poweroff", "poweron", "reset"):
        command(action, f"{action} a server", lambda project, server, a=action: project.power(server, a), "server")
    command("delete", "delete a server behind Pulumi's back", lambda project, server: project.delete(server), "server")
    command("freeze", "make a server hang", lambda project, server: project.freeze(server), "server")
    command("cut-off", "drop a server's traffic", lambda project, server: project.cut_off(server), "server")
    command(
        "exec",
        "run a shell script on a server",
        lambda project, server, script: sys.exit(project.console(server, script).returncode),
        "server",
        "script",
    )
    fault = command(
        "fault",
        "inject a fault",
        inject,
        epilog="\n".join(f"{kind:18}{effect}" for kind, effect in (KINDS | REQUEST_KINDS).items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    fault.add_argument("kind", choices=KINDS | REQUEST_KINDS, metavar="kind")
    fault.add_argument(
        "--match", default="", help="only for servers with this in their name, or requests that contain it"
    )
    fault.add_argument("--times", type=int, help="only this often")
    fault.add_argument("--seconds", type=float, help="only this long after the server boots")
    command("heal", "end all faults", heal)
    conditions = command("conditions", "show or change the project's stock, quotas and limits", set_conditions)
    for option, value, effect in [
        ("--sold-out", "TYPE", "lines or types that cannot be ordered, such as cx, cx33, cx@nbg1 or all"),
        ("--sold-out-unannounced", "TYPE", "the same, while the catalogue still calls them available"),
        ("--retired-images", "IMAGE", "images that cannot be ordered"),
        ("--deprecated-images", "IMAGE", "images whose end is announced"),
    ]:
        conditions.add_argument(option, nargs="*", metavar=value, help=effect)
    for option, effect in [
        ("--max-servers", "the quota of servers"),
        ("--max-primary-ips", "the quota of primary IPs, of which a public server takes two"),
        ("--requests-left", "what is left of the hour's 3,600 requests"),
    ]:
        conditions.add_argument(option, type=int, metavar="N", help=effect)
    conditions.add_argument(
        "--real-pods", action=argparse.BooleanOptionalAction, help="whether new servers run pods, or are light nodes"
    )

    arguments = vars(parser.parse_args())
    try:
        arguments.pop("run")(client.Project(), **arguments)
    except AssertionError as error:
        sys.exit(f"lab: {error}")


if __name__ == "__main__":
    main()
