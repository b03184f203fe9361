name: kube-hetzner
description: A k3s cluster on Hetzner Cloud, with its add-ons, in one `pulumi up`
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
stackConfigDir: stacks
