# shellcheck shell=bash
# Gets the k3s binary.

installed_version() { k3s --version 2>/dev/null | awk 'NR == 1 { print $3 }'; }

fetch() {
  local version
  version=$(<data/version)
  # The address may hold a password, which other users would see in an argument.
  curl --fail --silent --show-error --location --globoff --output "$2" \
    --connect-timeout 10 --speed-limit 10000 --speed-time 30 --max-time 600 \
    --retry 4 --retry-all-errors --retry-max-time 300 \
    --config <(echo "url = $(<data/download-url)/${version/+/%2B}/$1") 2>last-try ||
    fail "could not download $1 of k3s $version. Check k3s_version and k3s_download_url"
}

has_checksum() { [[ -e $1 && $(sha256sum <"$1") == "$2  -" ]]; }

# Leaves the verified binary beside the installed binary, as k3s.new. `prefetch` may have put it there already.
download_k3s() {
  local arch asset expected target=/usr/local/bin/k3s.new
  case $(uname -m) in
    x86_64) arch=amd64 asset=k3s ;;
    aarch64) arch=arm64 asset=k3s-arm64 ;;
    *) fail "there is no k3s for $(uname -m)" ;;
  esac
  say "downloading k3s $(<data/version)"
  fetch "sha256sum-$arch.txt" checksums
  expected=$(awk -v asset="$asset" '$2 == asset { print $1 }' checksums)
  if ! has_checksum "$target" "$expected"; then
    fetch "$asset" "$target"
    if ! has_checksum "$target" "$expected"; then
      rm "$target"
      fail "the checksum of $asset is wrong, so nothing was installed. Check k3s_download_url"
    fi
  fi
  chmod 755 "$target"
}

install_k3s() {
  [[ $(installed_version) != "$(<data/version)" ]] || return 0
  download_k3s
  mv /usr/local/bin/k3s.new /usr/local/bin/k3s
}
