apiVersion: v2
name: cronha
description: CronJobs that are installed in several clusters and run in one, chosen by a lease on Redis
type: application
version: 0.1.0
appVersion: "0.1.0"
# The oldest release with CronJob time zones and the batch.kubernetes.io/job-name label.
kubeVersion: ">=1.27.0-0"
keywords: [cron, high-availability, leader-election, redis]
