#!/bin/bash
# Admits the cluster's new SSH key, and takes away the keys in data/retired.
source lib/common.sh
source lib/machine.sh
source lib/ssh-keys.sh

# A node that the autoscaler has made meanwhile still has the earlier peer key.
[[ ! -e data/authorized-keys ]] || write_authorized_keys
grep -qFf data/key "$authorized_keys" || printf '\n%s\n' "$(<data/key)" >>"$authorized_keys"
sync "$authorized_keys"

[[ -s data/retired ]] || exit 0
say "taking the earlier keys away"
deletions=$(sed 's/.*/\\#&#d/' data/retired)
sed -i "$deletions" "$authorized_keys"
# cloud-init also gives the key to an image's default user. Root must not follow the links in another user's folder.
for file in /home/*/.ssh/authorized_keys; do
  if [[ -f $file ]] && grep -qFf data/retired "$file"; then
    runuser --user "$(stat --format %U "${file%/*}")" -- sed -i "$deletions" "$file"
  fi
done
sync "$authorized_keys"
