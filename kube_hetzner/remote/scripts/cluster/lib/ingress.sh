# shellcheck shell=bash
# Lets the ingress controller of a node finish its requests before that node leaves. A drain skips DaemonSets.

INGRESS_LABEL=kube-hetzner/ingress
# More than the 60 s after which Kubernetes kills Traefik.
INGRESS_STOP_LIMIT=90

# Without the label, Kubernetes stops the node's Traefik, which fails the load balancer's check while it still serves.
close_to_ingress() {
  local name
  for name; do
    kubectl label node "$name" "$INGRESS_LABEL-" || is_gone "$name" || return
  done
}

# The pods of a node that is down never end.
ingress_pods_have_ended() {
  local fields="{.spec.nodeName} {.spec.nodeSelector.$INGRESS_LABEL}{.metadata.ownerReferences[0].kind}"
  nodes_with "$READY" --selector "!$INGRESS_LABEL" || return
  kubectl get pods --all-namespaces --output "jsonpath={range .items[*]}$fields{'\n'}{end}" >placed || return
  ! awk 'FILENAME == "nodes" { if ($2 == "True") closed[$1]; next }
    $1 in closed && $2 == "trueDaemonSet" { print "The ingress controller still runs on", $1 }' nodes placed | grep .
}

await_end_of_ingress() {
  (wait_for $INGRESS_STOP_LIMIT "the ingress controller to finish its requests" ingress_pods_have_ended) ||
    say "going on, which may cut off the requests that are still open"
}
