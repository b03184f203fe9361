name: helmfile
description: helmfile as a step of the same up
runtime: python
