config:
  # The control planes lead your tailnet into the private network.
  kube-hetzner:controlPlane:
    nodeSetup:
      files:
        # Its content is a reusable auth key, which docs/recipes.md says how to set.
        /etc/tailscale/auth-key: {mode: "0600"}
      commands:
        - command -v tailscale || curl -fsSL https://tailscale.com/install.sh | sh
        - >-
          tailscale status ||
          tailscale up --auth-key=file:/etc/tailscale/auth-key --advertise-routes=10.0.0.0/16 --accept-dns=false
  # Turn both on for a second `up`, once you reach the nodes' private addresses.
  kube-hetzner:api: {private: false}
  kube-hetzner:network: {privateSsh: false}
