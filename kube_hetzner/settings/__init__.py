"""The settings: their definition, defaults and checks. Nothing here makes a resource."""
