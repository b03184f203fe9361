# Previews each pull request in a comment. A push to main goes to the stack dev, which serves as staging, and after
# approval to prod. Each day, it looks for drift and proposes any new patch of k3s.
#
# It does nothing until the repository has these, under Settings > Secrets and variables > Actions:
#   The variable PULUMI_BACKEND_URL, which names the bucket that holds Pulumi's state, such as
#     s3://my-state?endpoint=https://fsn1.your-objectstorage.com&use_path_style=true&region=fsn1
#   The secrets STATE_ACCESS_KEY and STATE_SECRET_KEY, for that bucket.
#   The secret PULUMI_CONFIG_PASSPHRASE, and HCLOUD_TOKEN unless the stack files have the token.
#
# First move both stacks to that bucket, as the manual's page "Teams and CI" shows. Give the environment production
# required reviewers, and allow GitHub Actions to create pull requests.
# The runner must be within the firewall's sshSources and apiSources, if you narrow those.
name: cluster

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch: # Starting it by hand counts as approval, where GitHub's plan has no required reviewers.

permissions: {}

jobs:
  preview:
    # A preview runs the program with your secrets, so a pull request from a fork or from Dependabot gets none.
    if: >-
      vars.PULUMI_BACKEND_URL != '' && github.event_name == 'pull_request' &&
      github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    strategy: &both-stacks
      fail-fast: false
      matrix:
        stack: [dev, prod]
    concurrency:
      group: preview-${{ matrix.stack }}-${{ github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write
    runs-on: ubuntu-24.04
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &python
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - &pulumi
        uses: pulumi/actions@v7 # With no command, this only installs Pulumi.
        with:
          pulumi-version: ^3.277.0
      - &packages
        run: python -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt
      - run: .venv/bin/kube-hetzner ci preview --stack ${{ matrix.stack }} --comment-on ${{ github.event.number }}
        env: &secrets-and-token # The command takes the token for itself, and keeps it from your program.
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.STATE_ACCESS_KEY }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.STATE_SECRET_KEY }}
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          GITHUB_TOKEN: ${{ github.token }}

  staging:
    if: >-
      vars.PULUMI_BACKEND_URL != '' && github.ref == 'refs/heads/main' &&
      (github.event_name == 'push' || github.event_name == 'workflow_dispatch')
    environment: staging
    concurrency: up-dev # An update is never cancelled halfway, and the next one waits for it.
    permissions:
      contents: read
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - *python
      - *pulumi
      - *packages
      - run: .venv/bin/kube-hetzner ci up --stack dev --check
        env: &secrets
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.STATE_ACCESS_KEY }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.STATE_SECRET_KEY }}
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}

  production:
    needs: staging
    environment: production
    concurrency: up-prod
    permissions:
      actions: read
      contents: read
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - *python
      - *pulumi
      - *packages
      - run: .venv/bin/kube-hetzner ci up --stack prod --approved-for production
        env: *secrets-and-token

  drift:
    if: vars.PULUMI_BACKEND_URL != '' && github.event_name == 'schedule'
    strategy: *both-stacks
    permissions:
      contents: read
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - *python
      - *pulumi
      - *packages
      - run: .venv/bin/kube-hetzner ci drift --stack ${{ matrix.stack }}
        env: *secrets

  patch:
    if: vars.PULUMI_BACKEND_URL != '' && github.event_name == 'schedule'
    permissions:
      contents: write
      pull-requests: write
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - *python
      - *pulumi
      - *packages
      - run: .venv/bin/kube-hetzner ci patch dev prod --pull-request
        env: *secrets-and-token
