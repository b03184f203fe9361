"""A kube.tf for each version of the Terraform module, for the same small cluster."""

TOKEN = "Tk" * 32
_FILE = """\
# Der Cluster für den Laden.
terraform {{
  required_providers {{
    hcloud = {{ source = "hetznercloud/hcloud" }}
  }}
}}

locals {{
  hcloud_token = "{token}"
  size         = "cx23"
}}

variable "hcloud_token" {{
  sensitive = true
  default   = ""
}}

module "bucket" {{
  source = "./bucket"
}}

module "kube-hetzner" {{
  source       = "kube-hetzner/kube-hetzner/hcloud"
  providers    = {{ hcloud = hcloud }}
  hcloud_token = var.hcloud_token != "" ? var.hcloud_token : local.hcloud_token
  cluster_name = "shop" // Servers are named after it.

  ssh_private_key = file("~/.ssh/id_ed25519")

  control_plane_nodepools = [
    {{ name = "cp-fsn1", server_type = local.size, location = "fsn1", labels = [], taints = [], count = 1 }},
    {{ name = "cp-old", server_type = "cx21", location = "nbg1", labels = [], taints = [], count = 0 }},
  ]
  agent_nodepools = [
    {{
      name        = "Web_Small",
      server_type = "${{local.size}}",
      location    = "fsn1",
      labels      = ["example.com/tier=web"],
      taints      = [],
      count       = 1
      /* backups = true */
    }}
  ]
{inputs}}}

output "kubeconfig" {{
  value = module.kube-hetzner.kubeconfig
}}
"""
VERSION_2 = _FILE.format(
    token=TOKEN,
    inputs="""\
  install_k3s_version     = "v1.35.0+k3s1"
  disable_hetzner_csi     = true
  k3s_global_kubelet_args = ["max-pods=120"]
  k3s_registries          = <<-EOT
    mirrors:
      hub.example.com:
        endpoint: ["https://${local.size}.example.com"]
  EOT
""",
)
VERSION_3 = _FILE.format(
    token=TOKEN,
    inputs="""\
  k3s_version         = "v1.35.0+k3s1"
  enable_hetzner_csi  = false
  global_kubelet_args = ["max-pods=120"]
  registries_config   = <<EOT
mirrors:
  hub.example.com:
    endpoint: ["https://${local.size}.example.com"]
EOT
""",
)
