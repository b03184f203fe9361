"""The stacks that Pulumi stores with a node's resources are short, and those of exceptions are not."""

import traceback

import pytest
from pulumi.runtime import resource

from kube_hetzner.engine.stack_traces import FRAMES, short_stack_traces
from tests.unit.graph import build


def test_a_nodes_resources_keep_only_the_line_that_made_them(monkeypatch):
    stacks = []
    monkeypatch.setattr(resource, "_get_source_position", stacks.append)
    build()
    ours = [stack for stack in stacks if stack.frames and stack.frames[0].pc.uri.endswith("servers/static.py")]
    assert {len(stack.frames) for stack in ours} == {1}


def test_an_exception_keeps_its_whole_traceback():
    def descend(levels):
        return descend(levels - 1) if levels else 1 / 0

    with pytest.raises(ZeroDivisionError) as raised, short_stack_traces():
        descend(3 * FRAMES)
    assert len(traceback.extract_tb(raised.tb)) > 3 * FRAMES
