name: downstream
description: An application in a stack of its own
runtime: python
