# A tag such as v0.2.0 builds and checks the package. Nothing is published until the owner has
#   1. added this workflow, with the environment `pypi`, as a trusted publisher of the project on PyPI, and
#   2. set the repository's variable PUBLISH_TO_PYPI to true.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: make test
      - name: The tag is the version in pyproject.toml
        run: test "$GITHUB_REF_NAME" = "v$(.venv/bin/uv version --short)"
      - run: .venv/bin/python -m build && .venv/bin/twine check --strict dist/*
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  publish:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
