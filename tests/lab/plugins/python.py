"""The Python language host."""

import json
import os
import subprocess
import sys
from pathlib import Path

from pulumi.runtime import proto
from pulumi.runtime.proto import language_pb2 as pb

from .rpc import plain, serve

ALREADY_REPORTED = 32


def _python(info):
    """The real host would make a missing environment, from an index that the lab cannot reach."""
    own = Path(info.root_directory, plain(info.options).get("virtualenv", ""), "bin/python")
    return own if own.exists() else sys.executable


class LanguageHost(proto.LanguageRuntimeServicer):
    def GetPluginInfo(self, request, context):
        return proto.PluginInfo(version="0.0.0")

    def GetRequiredPackages(self, request, context):
        return pb.GetRequiredPackagesResponse()

    def InstallDependencies(self, request, context):
        return iter(())

    def RunPlugin(self, request, context):
        """As the real host does for a folder that has a `__main__.py`."""
        command = [_python(request.info), request.info.program_directory, *request.args]
        env = os.environ | dict(variable.split("=", 1) for variable in request.env)
        with subprocess.Popen(command, cwd=request.pwd or None, env=env, stdout=subprocess.PIPE) as plugin:
            context.add_callback(plugin.kill)
            yield from (pb.RunPluginResponse(stdout=line) for line in plugin.stdout)
        yield pb.RunPluginResponse(exitcode=plugin.returncode)

    def Run(self, request, context):
        info = request.info
        settings = {
            "monitor": request.monitor_address,
            "engine": sys.argv[-1],
            "project": request.project,
            "stack": request.stack,
            "parallel": request.parallel,
            "dry_run": request.dryRun,
            "organization": request.organization,
            "root_directory": info.root_directory,
        }
        config = {
            "PULUMI_CONFIG": json.dumps(dict(request.config)),
            "PULUMI_CONFIG_SECRET_KEYS": json.dumps(list(request.configSecretKeys)),
        }
        command = [
            _python(info),
            "-u",
            "-P",
            Path(__file__).with_name("run_program.py"),
            json.dumps(settings),
            info.entry_point,
        ]
        status = subprocess.run(command, cwd=info.program_directory, env=os.environ | config).returncode
        if status == ALREADY_REPORTED:
            return pb.RunResponse(bail=True)
        return pb.RunResponse(error=f"Program exited with non-zero exit code: {status}" if status else "")


def main():
    serve(proto.add_LanguageRuntimeServicer_to_server, LanguageHost())
