# shellcheck shell=bash
# The second pods of CoreDNS, the CCM and the CSI driver's controller, and the budgets that keep one through a drain.
source lib/controller.sh

# keep_spares [DEPLOYMENT...]: it also looks after each Deployment that has our budget already.
keep_spares() {
  local verb target content
  decide edits-for-spares "$@" || return
  while read -r -u 3 verb target content; do
    case $verb in
      apply) kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename - <<<"$content" ;;
      patch) kubectl --namespace kube-system patch "$target" --type merge --patch "$content" ;;
      delete) kubectl --namespace kube-system delete "$target" --ignore-not-found --wait=false ;;
    esac || return
  done 3<decision
}
