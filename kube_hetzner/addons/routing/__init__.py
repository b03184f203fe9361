"""The other ways to describe routes for Traefik: the Gateway API, and Ingresses that were written for ingress-nginx."""
