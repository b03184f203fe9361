"""A stand-in for k3s. It runs on the servers, under their Python, and starts real etcd and Kubernetes."""
