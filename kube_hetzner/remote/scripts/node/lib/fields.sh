# shellcheck shell=bash
# The labels and annotations that we keep on a Node.

# apply_fields KUBECTL NODE: sets the fields in data/fields.yaml, and removes any field that has left the file.
apply_fields() {
  echo "  name: \"$2\"" | cat data/fields.yaml - |
    "$1" apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename -
}
