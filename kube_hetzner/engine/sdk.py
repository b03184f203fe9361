"""Every use of a private part of Pulumi's Python SDK, each where there is no public way.

Nothing private is looked up at import, so an SDK that has changed gives a clear error and only when it matters.
"""

import asyncio
import copy
import functools
import importlib.metadata
import logging
import pkgutil
import sys
from collections.abc import Awaitable
from types import CodeType
from typing import TYPE_CHECKING, Any, TypeVar

import pulumi
from google.protobuf.struct_pb2 import Value
from pulumi import Output, ResourceOptions

from ..errors import KubeHetznerError

if TYPE_CHECKING:
    from pulumi.provider import Provider

T = TypeVar("T")

TESTED_SDK = "3.272"


def _private(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError):
        raise KubeHetznerError(
            f"kube-hetzner needs {path.replace(':', '.')}, which version {importlib.metadata.version('pulumi')} of "
            f"Pulumi's Python SDK lacks. Upgrade kube-hetzner, or run: pip install 'pulumi=={TESTED_SDK}.*'"
        ) from None


async def value_of(output: Output[T]) -> T | None:
    """Returns the value, or None if a preview does not know it. Unlike `apply`, this can be awaited in a hook."""
    value: T | None = await _private("pulumi:Output.future")(output)
    return value


async def is_known(output: Output[Any]) -> bool:
    """Returns False in a preview, for a value that exists only once some resource has been created."""
    return bool(await _private("pulumi:Output.is_known")(output))


async def sources_of(output: Output[Any]) -> set[pulumi.Resource]:
    """Returns the resources that an output depends on."""
    return set(await _private("pulumi:Output.resources")(output))


def block_on(work: Awaitable[T]) -> T:
    """Waits from ordinary code, while the event loop that the program runs in goes on with its other tasks."""
    result: T = _private("pulumi.runtime.sync_await:_sync_await")(work)
    return result


async def end_of_program(program: asyncio.Task[Any] | None) -> None:
    """Waits until the user's program has returned.

    The SDK has no event for the end. It runs the program in one asyncio task, and other tasks while the program blocks.
    """
    while program and getattr(program.get_coro(), "cr_running", False):
        await asyncio.sleep(0.05)


def has_crashed(program: asyncio.Task[Any] | None) -> bool:
    """Returns whether the user's program has raised an exception, which the SDK holds until its resources are done."""
    waiting: Any = program and program.get_coro()
    while frame := getattr(waiting, "cr_frame", None):
        if frame.f_code is _private("pulumi.runtime.stack:run_pulumi_func").__code__:
            return frame.f_locals.get("ex") is not None
        waiting = waiting.cr_await
    return False


def has_engine() -> bool:
    """Returns False under Pulumi's mocks, which have no version and call no hooks."""
    return hasattr(_private("pulumi.runtime.settings:get_engine")(), "RequirePulumiVersion")


def parallelism() -> int | None:
    """Returns how many operations the engine runs at once, as `--parallel` sets it."""
    limit: int | None = _private("pulumi.runtime.settings:SETTINGS.parallel")
    return limit


def is_protected(resource: pulumi.Resource) -> bool:
    """Returns whether the resource has the option `protect`, itself or from a parent."""
    return bool(resource._protect)


async def everything_is_registered() -> None:
    """Waits until the engine is done with every resource of the program, including resources made meanwhile.

    The SDK keeps no list of them. It registers or reads each in an asyncio task, which runs a function of these two.
    """
    starters = [_private(f"pulumi.runtime.resource:{name}") for name in ("register_resource", "read_resource")]
    functions = {each for starter in starters for each in starter.__code__.co_consts if isinstance(each, CodeType)}
    while True:
        await asyncio.sleep(0.1)  # Lets an `apply` that has just got its value make its resources.
        under_way = [task for task in asyncio.all_tasks() if getattr(task.get_coro(), "cr_code", None) in functions]
        if not under_way:
            return
        await asyncio.gather(*under_way)


def whole_stack() -> pulumi.Resource:
    """Returns a resource for `depends_on`, which the engine takes for every resource that was registered before.

    The SDK would replace the real root resource by a list of its children, which lacks other languages' resources.
    """
    stack, project = pulumi.get_stack(), pulumi.get_project()
    urn = f"urn:pulumi:{stack}::{project}::pulumi:pulumi:Stack::{project}-{stack}"
    root: pulumi.Resource = _private("pulumi.resource:DependencyResource")(urn)
    return root


def adopt_the_stack() -> None:
    """Lets a plugin make resources directly under the stack, as a program can."""
    root = whole_stack()
    root._protect = None  # A child reads this.
    _private("pulumi.runtime.settings:set_root_resource")(root)


def serve_components(provider: "Provider") -> None:
    """Runs the SDK's server for a plugin, with two changes.

    It waits for all outputs before it answers, as a program does before it ends. Otherwise the checks and warnings that
    run in the background would be dropped. And it reports our errors without a traceback.
    """
    server = _private("pulumi.provider.server")
    servicer: Any = server.ProviderServicer
    respond, construct = servicer._construct_response, servicer._construct

    async def respond_when_done(self: Any, result: Any) -> Any:
        await _private("pulumi.runtime.stack:wait_for_rpcs")()
        return await respond(self, result)

    async def construct_or_explain(self: Any, request: Any, context: Any) -> Any:
        try:
            return await construct(self, request, context)
        except KubeHetznerError as error:
            # The list stays empty, as Pulumi would print the value of each property in it.
            raise pulumi.InputPropertiesError(str(error), []) from None

    servicer._construct_response, servicer._construct = respond_when_done, construct_or_explain
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # It would repeat an error for every output that has it.
    server.main(provider, sys.argv[1:])


def stack_configuration() -> dict[str, str]:
    """Returns every key with its value. `pulumi.Config` reads only known keys, so it cannot find a typo."""
    return {**pulumi.runtime.get_config_env(), **_private("pulumi.runtime.config:CONFIG").get()}


@functools.cache
def repair_transforms() -> None:
    """Lets users' `transforms` pass over resources that have a `replacement_trigger`, as ours do.

    The SDK hands a transform the trigger as a raw protobuf value, and then cannot send it back. This does nothing to an
    SDK that is built otherwise, or that no longer has the fault.
    """
    try:
        servicer = _private("pulumi.runtime._callbacks:_CallbackServicer")
        send_back = _private("pulumi.runtime._callbacks:_CallbackServicer._transformation_resource_options")
    except KubeHetznerError:
        return

    async def keeping_the_trigger(self: Any, opts: ResourceOptions, *rest: Any, **named: Any) -> Any:
        trigger = opts.replacement_trigger
        if not isinstance(trigger, Value):
            return await send_back(self, opts, *rest, **named)
        without = copy.copy(opts)
        without.replacement_trigger = None
        result = await send_back(self, without, *rest, **named)
        if trigger.WhichOneof("kind"):
            result.replacement_trigger.CopyFrom(trigger)
        return result

    servicer._transformation_resource_options = keeping_the_trigger
