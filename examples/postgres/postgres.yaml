# A PostgreSQL database whose backups hold a dump in place of its live files. Its volume has:
#   /data/live     the database, which /data/.kopiaignore keeps out of the backups
#   /data/dump     what the hook writes before each backup
# A restored volume has only the dump, from which the init container makes the database again.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  namespace: database
  annotations:
    # In a new cluster, the pod cannot start until its volume is restored, so `pulumi up` must not wait for it.
    pulumi.com/skipAwait: "true"
spec:
  serviceName: postgres
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
      annotations:
        # The dump gets its name only once it is whole. If the hook fails, so does the backup.
        pre.hook.backup.velero.io/command: >-
          ["sh", "-ec", "pg_dump --format=custom --file=/data/dump.new shop; mv /data/dump.new /data/dump"]
        pre.hook.backup.velero.io/container: postgres
        pre.hook.backup.velero.io/on-error: Fail
        pre.hook.backup.velero.io/timeout: 30m
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      initContainers:
        - name: create-or-load
          image: postgres:18
          command: [sh, -ec]
          args:
            - |
              echo '/live*' >/data/.kopiaignore
              [ ! -d /data/live ] || exit 0
              # The database too gets its name only once it is whole, so a load that is cut short starts again.
              export PGDATA=/data/live.new
              rm -rf "$PGDATA"
              initdb --encoding=UTF8 --pwfile=/password/password --auth-local=trust --auth-host=scram-sha-256
              echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
              pg_ctl start --options='-c listen_addresses='
              createdb shop
              [ ! -e /data/dump ] || pg_restore --exit-on-error --dbname=shop /data/dump
              pg_ctl stop --timeout=3600
              mv "$PGDATA" /data/live
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: password, mountPath: /password}
      containers:
        - name: postgres
          image: postgres:18
          command: [postgres, -D, /data/live, -c, "listen_addresses=*"]
          readinessProbe:
            exec: {command: [pg_isready]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: password
          secret: {secretName: postgres}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
  namespace: database
  annotations:
    pulumi.com/skipAwait: "true"
spec:
  selector: {app: postgres}
  ports:
    - port: 5432
