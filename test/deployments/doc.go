// Package deployments tests the built cronha on Redis as it is deployed: behind
// logins, TLS and ACLs, on every kind of address, as a Cluster and when it is
// unwell. It also tests the mutex, on Redis and on memcached.
package deployments
