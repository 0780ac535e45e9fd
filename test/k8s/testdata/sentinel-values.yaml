id: east
redis:
  sentinels: ["sentinel:26379"]
  sentinelMasterName: main
  db: 2
  username: cronha
  existingSecret: passwords
  passwordKey: redis
  sentinelPasswordKey: sentinel
  tls: {enabled: true, existingSecret: client-tls, certKey: tls.crt, keyKey: tls.key}
elector: {replicas: 1}
jobs:
  report:
    schedule: "0 0 29 2 *"
    image: busybox:1
    command: [sh, -c, 'echo "report $CRONHA_TICK made by $CRONHA_RUN_SITE"']
    strict: true
