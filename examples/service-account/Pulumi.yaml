name: service-account
description: Kubeconfigs for CI
runtime: python
