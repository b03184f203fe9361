"""Keeps one failure from causing others in the tests that share its cluster.

A test that fails after it has edited a stack, or run Pulumi on it, leaves that stack in a state that nobody chose. The
later tests on that stack are then not run, and each names the failure. Tests on other stacks go on, as do all tests
after one that only looked at its cluster. A cluster that could not be built is likewise reported once.
"""

import weakref

import pytest

from tests.lab.stack import Stack

_spoiled_by = weakref.WeakKeyDictionary()
_first_failed_in = {}  # By the exception, which pytest raises again for each test that needs the same fixture.


def _progress(stack):
    return len(stack.log), stack.file.exists() and stack.file.read_bytes()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    try:
        return (yield)
    except Exception as error:
        if (first := _first_failed_in.setdefault(error, item.name)) != item.name:
            pytest.xfail(f"not run, as a fixture failed in {first}")
        raise


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    before = {stack: _progress(stack) for stack in pyfuncitem.funcargs.values() if isinstance(stack, Stack)}
    for stack in before.keys() & _spoiled_by.keys():
        pytest.xfail(f"not run, as {_spoiled_by[stack]} failed part-way on the stack {stack.name}")
    try:
        return (yield)
    except (Exception, pytest.fail.Exception):
        for stack, progress in before.items():
            if _progress(stack) != progress or stack.last_command_went_wrong:  # A fixture may have run it.
                _spoiled_by[stack] = pyfuncitem.name
        raise
