"""Pulumi's provider protocol, for plugins that think in plain dictionaries."""

import hashlib
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf import empty_pb2, json_format, struct_pb2
from pulumi.runtime import proto
from pulumi.runtime.proto import provider_pb2 as pb
from pulumi.runtime.proto import status_pb2

SIGNATURE = "4dabf18193072939515e22adb298388d"
UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"


class Failure(Exception):
    """With an id and a state, the resource exists although its creation failed."""

    def __init__(self, message, id=None, state=None):
        super().__init__(message)
        self.id, self.state = id, state


def serve(register, service):
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # How the engine ends a plugin.
    server = grpc.server(ThreadPoolExecutor(256), options=[("grpc.max_receive_message_length", 400 << 20)])
    register(service, server)
    print(server.add_insecure_port("127.0.0.1:0"), flush=True)
    server.start()
    server.wait_for_termination()


def status(urn, message):
    """Shows a line beside the resource while it is being worked on."""
    with grpc.insecure_channel(sys.argv[-1]) as channel:
        proto.EngineStub(channel).Log(proto.LogRequest(severity=proto.INFO, message=message, urn=urn, ephemeral=True))


def plain(struct):
    def whole(value):
        if isinstance(value, dict) and SIGNATURE in value:  # Secrets in a provider's configuration come wrapped.
            return whole(value["value"])
        if isinstance(value, dict):
            return {key: whole(item) for key, item in value.items() if item is not None}
        if isinstance(value, list):
            return [whole(item) for item in value]
        return int(value) if isinstance(value, float) and value.is_integer() else value

    return whole(json_format.MessageToDict(struct))


def struct(values):
    return json_format.ParseDict(values, struct_pb2.Struct())


class Provider(proto.ResourceProviderServicer):
    """Takes no secrets: the engine then marks an output secret if the input of that name was."""

    version = None
    config = None

    def resource(self, type_name):
        """An object with `replaces`, `named`, `completes`, and the methods that are called below."""
        raise NotImplementedError

    def _resource(self, request):
        resource = self.resource(request.type)
        resource.urn = request.urn
        return resource

    def GetPluginInfo(self, request, context):
        return proto.PluginInfo(version=self.version)

    def CheckConfig(self, request, context):
        return pb.CheckResponse(inputs=request.news)

    def Configure(self, request, context):
        self.config = plain(request.args)
        return pb.ConfigureResponse(supportsPreview=True, supports_autonaming_configuration=True)

    def Cancel(self, request, context):
        return empty_pb2.Empty()

    def Check(self, request, context):
        news = plain(request.news)
        if self._resource(request).named and "name" not in news:
            automatic = f"{request.name}-{hashlib.sha256(request.randomSeed).hexdigest()[:7]}"
            news["name"] = plain(request.olds).get("name") or request.autonaming.proposed_name or automatic
        return pb.CheckResponse(inputs=struct(news))

    def Diff(self, request, context):
        olds, news, state = plain(request.old_inputs), _news_with_ignored_keys(request), plain(request.olds)
        olds |= {field: state[field] for field in ["labels"] if field in olds and field in state}
        changed = sorted(key for key in olds | news if olds.get(key) != news.get(key))
        replaces = [key for key in changed if key in self._resource(request).replaces]
        changes = pb.DiffResponse.DIFF_SOME if changed else pb.DiffResponse.DIFF_NONE
        return pb.DiffResponse(changes=changes, diffs=changed, replaces=replaces)

    def Create(self, request, context):
        inputs = plain(request.properties)
        if request.preview:
            filled_in_later = dict.fromkeys(inputs.keys() & self._resource(request).completes, UNKNOWN)
            return pb.CreateResponse(properties=struct(inputs | filled_in_later))
        id, state = _attempt(context, self._resource(request).create, inputs, inputs=inputs)
        return pb.CreateResponse(id=str(id), properties=struct(state))

    def Read(self, request, context):
        inputs = plain(request.inputs)
        state = _attempt(context, self._resource(request).read, request.id, plain(request.properties))
        if state is None:
            return pb.ReadResponse()
        # The real plugin leaves out what it has filled in itself, such as the address in a server's `networks`.
        seen = {key: value if key == "networks" else state.get(key, value) for key, value in inputs.items()}
        return pb.ReadResponse(id=request.id, properties=struct(state), inputs=struct(seen))

    def Update(self, request, context):
        resource, olds, news = self._resource(request), plain(request.olds), _news_with_ignored_keys(request)
        if request.preview:
            return pb.UpdateResponse(properties=struct(resource.preview_update(olds, news)))
        return pb.UpdateResponse(properties=struct(_attempt(context, resource.update, request.id, olds, news)))

    def Delete(self, request, context):
        _attempt(context, self._resource(request).delete, request.id, plain(request.properties))
        return empty_pb2.Empty()

    def Invoke(self, request, context):
        result = _attempt(context, self.invoke, request.tok.rpartition(":")[2], plain(request.args))
        return pb.InvokeResponse(**{"return": struct(result)})


def _news_with_ignored_keys(request):
    """Terraform's providers compare labels with what they last read, and ignore only paths written as `labels.KEY`."""
    news, read = plain(request.news), plain(request.olds).get("labels", {})
    if isinstance(news.get("labels"), dict):
        ignored = {path.removeprefix("labels.") for path in request.ignoreChanges if path.startswith("labels.")}
        news["labels"] = {key: value for key, value in news["labels"].items() if key not in ignored}
        news["labels"] |= {key: read[key] for key in ignored & read.keys()}
    return news


def _attempt(context, operation, *arguments, inputs=None):
    try:
        return operation(*arguments)
    except Failure as failure:
        if failure.id:
            partial = pb.ErrorResourceInitFailed(
                id=str(failure.id), properties=struct(failure.state), inputs=struct(inputs), reasons=[str(failure)]
            )
            status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(failure))
            status.details.add().Pack(partial)
            context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        context.abort(grpc.StatusCode.UNKNOWN, str(failure)[:6000])
