"""A script: runs one Pulumi program for the language host, in the project's own Python."""

import asyncio
import gc
import json
import logging
import os
import runpy
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import pulumi
from pulumi import runtime


async def run(settings, program):
    runtime.set_all_config(runtime.get_config_env(), runtime.get_config_secret_keys_env())
    runtime.configure(runtime.Settings(**settings))
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * max(settings["parallel"], 1)))
    try:
        await runtime.run_in_stack(lambda: runpy.run_path(program, run_name="__main__"))
    except pulumi.RunError as error:
        pulumi.log.error(str(error))
        return 1
    except Exception:
        pulumi.log.error(f"Program failed with an unhandled exception:\n{traceback.format_exc()}")
        return 32
    return 0


if __name__ == "__main__":
    if "GOGC" in os.environ:  # The scenarios trade memory for processor time. The benchmark does not.
        gc.set_threshold(200_000)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    sys.exit(asyncio.new_event_loop().run_until_complete(run(json.loads(sys.argv[1]), sys.argv[2])))
