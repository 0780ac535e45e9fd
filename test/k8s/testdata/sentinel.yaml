# A Redis and its Sentinel. Each wants a client certificate, and a password of its own.
apiVersion: apps/v1
kind: Deployment
metadata: {name: sentinel}
spec:
  selector: {matchLabels: {app: sentinel}}
  template:
    metadata: {labels: {app: sentinel}}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: servers
          image: redis:7
          command:
            - sh
            - -c
            - |
              cd /tmp
              tls="--port 0 --tls-ca-cert-file /tls/ca.crt --tls-cert-file /tls/tls.crt --tls-key-file /tls/tls.key"
              redis-server $tls --tls-port 6379 --requirepass for-default --user cronha on '>for-redis' '~cron:*' '&*' +@all &
              printf '%s\n' "sentinel monitor main $POD_IP 6379 1" "sentinel auth-pass main for-default" >sentinel.conf
              redis-server sentinel.conf --sentinel $tls --tls-port 26379 --tls-replication yes --requirepass for-sentinel
          env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
          volumeMounts: [{name: tls, mountPath: /tls}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumes: [{name: tls, secret: {secretName: server-tls}}]
---
apiVersion: v1
kind: Service
metadata: {name: sentinel}
spec:
  selector: {app: sentinel}
  ports: [{port: 26379}]
