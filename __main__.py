"""The Pulumi program: one cluster, from the stack's configuration.

Pulumi also starts this file to serve the package to other languages, and there is then no stack.
"""

import pulumi

from kube_hetzner.plugin import serve
from kube_hetzner.program import main

if pulumi.runtime.get_root_resource():
    cluster = main()
else:
    serve()
