name: unit-test
description: A program with a unit test, which `pytest` runs in this folder
runtime: python
