"""How a component names its children, and which resource options they get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack

import pulumi
import pulumi_command
from pulumi import Input, Output, Resource, ResourceHookBinding, ResourceOptions

from ..state.stored import StoredState
from .outputs import fingerprint


class Options(TypedDict, total=False):
    """The resource options that our resources set."""

    additional_secret_outputs: list[str]
    delete_before_replace: bool
    deleted_with: Resource
    depends_on: Input[Sequence[Input[Resource]]]
    hooks: ResourceHookBinding | None
    ignore_changes: list[str]
    protect: bool | None
    replace_on_changes: list[str]
    replacement_trigger: Input[Any] | None
    retain_on_delete: bool | None


@dataclass(frozen=True)
class Scope:
    """A place to make resources in. Logical names are stored in users' state: never change one without an alias."""

    cluster: str
    parent: Resource
    providers: Sequence[pulumi.ProviderResource] = ()
    # A rebuild gives resources new names. With the same names, the retry of an interrupted rebuild would report the
    # resources that it had not yet created again as unchanged.
    generation: int = 0
    # Gives the hooks of a step that runs over SSH, from the step's name and its login.
    step_hooks: Callable[[str, Any], ResourceHookBinding | None] = lambda step, login: None
    stored: StoredState = field(default_factory=StoredState)  # What the last run left of the component.
    # Resolves once the checks of the whole stack have passed. Every resource waits for it.
    stack_verdict: Output[Any] | None = None

    @classmethod
    def of_stack(cls, prefix: str) -> "Scope":
        """Returns a scope for resources that must stay the same whatever name or parent a component is given."""
        root = pulumi.runtime.get_root_resource()
        assert root
        return cls(prefix, root)

    def name(self, child: str) -> str:
        return f"{self.cluster}-g{self.generation}-{child}" if self.generation else f"{self.cluster}-{child}"

    def of_generation(self, generation: int) -> "Scope":
        return replace(self, generation=generation)

    def options(self, **options: Unpack[Options]) -> ResourceOptions:
        trigger = options.get("replacement_trigger")
        if isinstance(trigger, Output):
            # A secret trigger crashes `preview --json`. Where it may hold a short secret, the caller adds a salt.
            options["replacement_trigger"] = Output.unsecret(trigger.apply(fingerprint))
        if trigger is not None:
            # Ordinary edits replace such a resource, which must also be possible in a protected component.
            options.setdefault("protect", False)
        own = ResourceOptions(parent=self.parent, providers=list(self.providers), **options)
        return own if self.stack_verdict is None else own.merge(ResourceOptions(depends_on=[self.stack_verdict]))

    def before_the_verdict(self) -> "Scope":
        """Returns the scope for the Stash by which the checks of the whole stack tell this cluster from others."""
        return replace(self, stack_verdict=None)

    def using(self, provider: pulumi.ProviderResource) -> "Scope":
        return replace(self, providers=[*self.providers, provider])

    def with_steps_of(self, other: "Scope") -> "Scope":
        """Returns a scope whose steps reach their hosts as those of another component do."""
        return replace(self, providers=other.providers, step_hooks=other.step_hooks)

    def with_commands(self) -> "Scope":
        """Adds the user's command provider or one of our own, since default providers may be disabled."""
        given = self.parent.get_provider("command:local:Command")
        return self.using(given or pulumi_command.Provider(self.name("command"), opts=self.options()))
