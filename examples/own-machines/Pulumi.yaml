name: own-machines
description: k3s on machines that you made
runtime: python
