name: app-team
description: An app team's stack, which has a passphrase of its own and the rights to one namespace
runtime: python
