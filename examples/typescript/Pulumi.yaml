# First run: pulumi package add /path/to/kube-hetzner
name: typescript-example
description: A cluster and a Namespace on it, from a program in TypeScript
runtime: nodejs
