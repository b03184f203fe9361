# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE is set by the machine library.
# The files of node_setup that k3s reads when it starts. A changed file counts only once k3s has started with it.

# Holds them as k3s last started with them, and their paths in `paths`. It outlasts a run that is cut short.
KEPT_FILES=/etc/kube-hetzner/files-before-roll

keep_k3s_files() {
  local path
  [[ -s data/read-by-k3s ]] || return 0
  install -d -m 700 $KEPT_FILES
  while IFS= read -r path; do
    ! grep -qsxF -- "$path" $KEPT_FILES/paths || continue
    mkdir -p "$KEPT_FILES/root${path%/*}"
    [[ ! -e $path ]] || cp -p -- "$path" "$KEPT_FILES/root$path"
    echo "$path" >>$KEPT_FILES/paths
  done <data/read-by-k3s
}

have_k3s_files_changed() {
  local path
  [[ -e $KEPT_FILES/paths ]] || return 1
  while IFS= read -r path; do
    [[ ! -e $path && ! -e $KEPT_FILES/root$path ]] || cmp -s -- "$path" "$KEPT_FILES/root$path" || return 0
  done <$KEPT_FILES/paths
  return 1
}

accept_k3s_files() { rm -rf $KEPT_FILES; }

put_k3s_files_back() {
  local path
  if have_k3s_files_changed; then
    say "putting back the files that k3s last started with"
    while IFS= read -r path; do
      if [[ -e $KEPT_FILES/root$path ]]; then cp -p -- "$KEPT_FILES/root$path" "$path"; else rm -f -- "$path"; fi
    done <$KEPT_FILES/paths
    rm -f "$STATE/setup-applied" # So that the next run writes them again.
    systemctl daemon-reload
  fi
  accept_k3s_files
}
