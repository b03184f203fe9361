"""Finds the Hetzner API token among the places where a user may have put it."""

import os

import pulumi
import pulumi_hcloud as hcloud

from ...engine.sdk import value_of
from ...errors import Problem, SettingsError
from ...settings.values.fields import token

HOW_TO_MAKE_A_TOKEN = (
    "In the Hetzner Console, open your project, then Security > API tokens, and make one with Read & Write."
)
HOW_TO_GET_A_TOKEN = (
    f"{HOW_TO_MAKE_A_TOKEN} Export it as HCLOUD_TOKEN, or run `pulumi config set --secret hcloud:token`."
)


def find_token(given: str | pulumi.Output[str] | None, provider: pulumi.Resource | None = None) -> pulumi.Output[str]:
    """Returns the Hetzner token from the setting, else the user's provider, `hcloud:token` or the environment."""
    if given is not None:
        return pulumi.Output.secret(given)
    if isinstance(provider, hcloud.Provider):
        return pulumi.Output.secret(if_set(provider.token).apply(lambda its_own: its_own or _required_token(provider)))
    return _required_token()


def if_set(setting: pulumi.Output[str | None]) -> pulumi.Output[str | None]:
    """Returns a provider's setting, or None. Unset, it reads as unknown in every preview, and shows as a change."""
    return pulumi.Output.from_input(value_of(setting))


def configured_token() -> str | None:
    sources = {"hcloud:token": pulumi.Config("hcloud").get("token"), "HCLOUD_TOKEN": os.environ.get("HCLOUD_TOKEN")}
    for source, value in sources.items():
        if value:
            try:
                return token(value.strip())
            except ValueError as error:
                raise SettingsError([Problem(source, str(error))]) from None
    return None


def _required_token(provider: hcloud.Provider | None = None) -> pulumi.Output[str]:
    if found := configured_token():
        return pulumi.Output.secret(found)
    if provider and pulumi.runtime.is_dry_run():  # Its token may come from a resource that is yet to be made.
        return provider.token.apply(str)
    raise SettingsError([Problem("hcloud_token", f"is not set. {HOW_TO_GET_A_TOKEN}")])
