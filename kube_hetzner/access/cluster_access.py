"""A Kubernetes provider for a cluster that was made elsewhere."""

import re
from collections.abc import Mapping
from typing import Any, Self

import pulumi
from pulumi import Input, Output, ResourceOptions

from ..engine.environment import check_pulumi
from ..engine.scope import Scope
from ..engine.sdk import block_on
from ..engine.state_reader import StateReader
from ..errors import Problem, SettingsError
from .base import Access
from .kubeconfig import Kubeconfig
from .provider import kubernetes_provider
from .reachability import once_it_answers
from .rebuilds import forget_on_rebuild

_MISSING = "is missing or empty. Export it there, and run `pulumi up` in that stack."
_LOCKED = (
    "is a secret that this stack cannot decrypt, as that one has another passphrase or key. Ask its owners for the "
    "kubeconfig of a ServiceAccount, store it here with `pulumi config set --secret`, and use "
    "ClusterAccess.from_kubeconfig. Their passphrase would open all of the cluster's secrets."
)


class ClusterAccess(Access):
    """Made by `from_stack`, `from_kubeconfig` or `from_credentials`. New credentials replace no resource."""

    def __init__(self, name: str, opts: ResourceOptions | None = None) -> None:
        check_pulumi()
        reader = StateReader(name)
        super().__init__("kube-hetzner:index:ClusterAccess", name, None, reader.options(opts))
        self._scope = Scope(name, self, stored=reader.read(self))

    @classmethod
    def from_stack(
        cls, stack: str, *, output: str = "kubeconfig", name: str | None = None, opts: ResourceOptions | None = None
    ) -> Self:
        """Opens the cluster of the stack `org/project/stack`. After a rebuild, `up` creates your resources again."""
        access = cls(name or "-".join([*stack.split("/")[-2:], output]), opts)
        scope = access._scope
        reference = pulumi.StackReference(scope.name("stack"), stack_name=stack, opts=scope.options())
        found = block_on(reference.get_output_details(output))
        path, given = f"the output {output} of {stack}", found.secret_value or found.value
        if not given:
            # Pulumi hands over a secret that it cannot decrypt as an empty mapping.
            is_locked = found.secret_value == {} or found.value == {}
            raise SettingsError([Problem(path, _LOCKED if is_locked else _MISSING)])
        kubeconfig = Kubeconfig.read(given, path=path)
        # The provider's name changes with the cluster. With the same name, the retry of an interrupted `up` would
        # report the resources that it had not yet created again as unchanged.
        provider = f"kubernetes-{kubeconfig.cluster_id[:12]}"
        forget_on_rebuild(re.escape(scope.name("kubernetes-")) + r"\w+", current=scope.name(provider))
        return access._open(Output.from_input(str(kubeconfig)), kubeconfig.cluster_id, provider)

    @classmethod
    def from_kubeconfig(
        cls,
        name: str,
        kubeconfig: Input[str] | Input[Mapping[str, Any]],
        *,
        context: str | None = None,
        cluster_id: Input[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> Self:
        """Opens a cluster from a kubeconfig's content. Its CA identifies it, unless you give a `cluster_id`."""
        read = Output.all(kubeconfig).apply(lambda given: Kubeconfig.read(given[0], context=context))
        return cls(name, opts)._open(read.apply(str), cluster_id or read.apply(lambda known: known.cluster_id))

    @classmethod
    def from_credentials(
        cls,
        name: str,
        *,
        host: Input[str],
        cluster_ca_certificate: Input[str],
        client_certificate: Input[str] | None = None,
        client_key: Input[str] | None = None,
        token: Input[str] | None = None,
        exec: Input[Mapping[str, Any]] | None = None,
        cluster_id: Input[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> Self:
        """Opens a cluster from its host and CA, with a client certificate and key, a token, or an `exec` plugin."""
        from .credentials import Credentials, authority_id  # Its models are slow to build, and rarely needed.

        def render(parts: Mapping[str, Any]) -> str:
            # GKE exports empty text for what a cluster does not have.
            return str(Credentials.parse({field: value or None for field, value in parts.items()}).kubeconfig(name))

        kubeconfig = Output.all(
            host=host,
            cluster_ca_certificate=cluster_ca_certificate,
            client_certificate=client_certificate,
            client_key=client_key,
            token=token,
            exec=exec,
        ).apply(render)
        # The id comes from the CA alone. Otherwise a token that is unknown in a preview would show every resource as
        # replaced.
        cluster_id = cluster_id or Output.all(cluster_ca_certificate).apply(lambda known: authority_id(known[0]))
        return cls(name, opts)._open(kubeconfig, cluster_id)

    def _open(self, kubeconfig: Output[str], cluster_id: Input[str], provider: str = "kubernetes") -> Self:
        self.kubeconfig = Output.secret(kubeconfig)
        self.cluster_id = Output.unsecret(Output.from_input(cluster_id))
        answered = once_it_answers(self._scope, self.kubeconfig)
        self.provider = kubernetes_provider(self._scope, provider, kubeconfig=answered, cluster_id=self.cluster_id)
        self.register_outputs({})
        return self
