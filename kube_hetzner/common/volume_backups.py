"""The names that the add-on for volume backups shares with the command. They are in users' clusters and buckets."""

from .names import ADDON_RELEASES, OUR_PREFIX

NAMESPACE, RELEASE = ADDON_RELEASES["velero"]
API = f"/apis/velero.io/v1/namespaces/{NAMESPACE}"
POLICY = "volume-policy"  # The ConfigMap that says which volumes to skip. The chart puts the release's name before it.

# The bucket's folders for the backups of all clusters, and for etcd's snapshots unless the user names another.
VOLUMES_FOLDER, SNAPSHOTS_FOLDER = "volumes", "etcd"

# A claim opts out with the value "false" for this label, and a pod with its volumes' names in Velero's annotation.
BACKUP_LABEL, EXCLUDED_VOLUMES = f"{OUR_PREFIX}backup", "backup.velero.io/backup-volumes-excludes"
# While `restore_from` is set, a claim gets a volume only if its namespace has this label, or it has this annotation.
# The label's value is the name of the cluster's Schedule, so a namespace that is copied to another cluster waits again.
RESTORED = f"{OUR_PREFIX}restored"
# A restore first fills its volumes in a namespace whose name starts with this.
STAGING = "kube-hetzner-restore-"
# That namespace, and then the record of the restore, have this annotation, which names the backup, the namespace in
# it, and the namespace to restore into.
RESTORING = f"{OUR_PREFIX}restoring"
