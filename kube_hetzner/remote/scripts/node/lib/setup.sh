# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE is set by the machine library.
# The user's node_setup: the cluster's in data/setup/0, and then the pool's.

SETUP_LOG=/var/log/kube-hetzner-setup.log
COMMAND_LIMIT=900

setup_digest() { find data/setup -type f -print0 2>/dev/null | sort -z | xargs -0 sha256sum /dev/null | sha256sum; }

# once_for_each_change NAME FUNCTION: calls the function with each layer, unless it has done so for this set-up.
once_for_each_change() {
  local layer digest mark=$STATE/$1
  digest=$(setup_digest || true)
  [[ $(cat "$mark" 2>/dev/null) != "$digest" ]] || return 0
  rm -f "$mark"
  for layer in data/setup/*; do
    [[ ! -d $layer ]] || "$2" "$layer"
  done
  (umask 077 && echo "$digest" >"$mark")
}

# run_commands LAYER KIND. What a command prints may hold a secret that went into it.
run_commands() {
  local command whose=("the cluster's" "the pool's") name
  [[ -e $SETUP_LOG ]] || (umask 077 && touch $SETUP_LOG)
  for command in "$1/$2"/*; do
    [[ -e $command ]] || continue
    name="${whose[${1##*/}]} node_setup.$2[$((10#${command##*/}))]"
    say "running $name"
    # A daemon that it starts must keep neither our lock nor our output open.
    env --chdir / --default-signal timeout $COMMAND_LIMIT bash -e "$PWD/$command" </dev/null >>$SETUP_LOG 2>&1 9>&- && continue
    if [[ -s data/quiet ]]; then : >last-try; else tail -n 15 $SETUP_LOG >last-try; fi
    say "$name failed, or took more than $COMMAND_LIMIT s. Its output is in $SETUP_LOG on the node"
    cat last-try >&2 || true
    exit 1
  done
}

# write_file FOLDER: writes its `content` to its `path`.
write_file() {
  local path
  path=$(<"$1/path")
  # The install of Ubuntu 26.04 could make the folders too, but would replace a link among them, such as /bin.
  mkdir -p "${path%/*}/" && install -T -m "$(<"$1/mode")" "$1/content" "$path"
}

apply_layer() {
  local file packages
  for file in "$1"/files/*; do
    [[ -d $file ]] || continue
    write_file "$file" 2>last-try || fail "could not write $(<"$file/path")"
  done
  if [[ -e $1/packages ]]; then
    mapfile -t packages <"$1/packages"
    apt_install "${packages[@]}" || fail "could not install node_setup.packages"
  fi
  run_commands "$1" commands
}

# A restore by an earlier release deleted the files in k3s's folders. This writes them again, and runs no command.
put_back_files_lost_in_restore() {
  local file path
  [[ -e $STATE/restored && $(cat "$STATE/setup-applied" 2>/dev/null) == "$(setup_digest || true)" ]] || return 0
  # The pool's come first here, as they replace the cluster's.
  for file in data/setup/{1,0}/files/*; do
    [[ -d $file ]] || continue
    path=$(<"$file/path")
    [[ $path =~ /var/lib/rancher/k3s/(server|agent)/ && ! -e $path ]] || continue
    write_file "$file" 2>last-try || fail "could not write $path"
  done
}

run_post_commands() { run_commands "$1" post_commands; }

apply_setup() { once_for_each_change setup-applied apply_layer; }
finish_setup() { once_for_each_change setup-finished run_post_commands; }
