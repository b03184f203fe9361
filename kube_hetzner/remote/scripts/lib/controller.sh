# shellcheck shell=bash
# Asks the controller, which makes a control plane's decisions. Only steps for control planes carry it.

# Hetzner's images have it, for cloud-init. A host of a K3sBootstrap may not.
need_python() {
  command -v python3 >/dev/null || apt_install python3 || fail "could not install python3, which a control plane needs"
}

# decide QUESTION ARGUMENT...: writes the answer to the file `decision`. It fails if the answer is to wait.
decide() { python3 -BEs -m controller "$@" >decision; }
