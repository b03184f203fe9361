config:
  # Longhorn keeps three copies of each volume, on as many nodes.
  kube-hetzner:nodePools:
    storage: {count: 3}
  kube-hetzner:nodeSetup:
    packages: [open-iscsi, nfs-common, cryptsetup, dmsetup]
    files:
      /etc/modules-load.d/longhorn.conf:
        content: |
          iscsi_tcp
          dm_crypt
      # multipathd would claim Longhorn's disks, which could then not be mounted.
      /etc/multipath/conf.d/longhorn.conf:
        content: |
          blacklist {
            devnode "^sd[a-z0-9]+"
          }
    commands:
      - systemctl restart systemd-modules-load
      - systemctl enable --now iscsid
      - if systemctl is-active --quiet multipathd; then systemctl restart multipathd; fi
  kube-hetzner:charts:
    longhorn:
      chart: longhorn
      version: 1.13.0
      repository: https://charts.longhorn.io
      namespace: longhorn-system
      values:
        persistence: {defaultClass: false} # hcloud-volumes stays the default.
  # Longhorn holds a drain until the node's volumes have another copy. Never turn drainForce on.
  kube-hetzner:drainTimeout: 1h
