//go:build k8s

package k8s

const redisPassword = `pass word$(HOME)"`

func (n namespace) createRedisSecret() {
	n.t.Helper()
	n.kubectl("create", "secret", "generic", "redis", "--from-literal=password="+redisPassword)
}

// startRedis applies the examples' Redis.
func (n namespace) startRedis() {
	n.t.Helper()
	n.createRedisSecret()
	n.apply("examples/k8s/redis.yaml")
	n.rolledOut("redis")
}

// leaseHolder asks this namespace's Redis who holds a primary lease.
func (n namespace) leaseHolder(key string) string {
	n.t.Helper()
	return n.kubectl("exec", "deployment/redis", "--", "redis-cli", "--no-auth-warning", "--pass", redisPassword, "GET", key)
}

func (n namespace) awaitPrimary(site string) {
	n.t.Helper()
	n.eventually(site+" is primary", func() bool { return n.leaseHolder("cron:server_name") == site })
}

// linkTo makes "redis" here lead to another namespace's Redis, as from another cluster.
func (n namespace) linkTo(shared namespace) {
	n.t.Helper()
	n.createRedisSecret()
	n.kubectl("create", "configmap", "link", "--from-literal=TARGET=redis."+shared.name)
	n.apply("test/k8s/testdata/link.yaml")
	n.rolledOut("link")
}

// cutLink freezes the relay, so that nothing passes and nothing is refused.
func (n namespace) cutLink() {
	n.t.Helper()
	n.kubectl("exec", "deployment/link", "--", "sh", "-c", "kill -STOP -1")
}

func (n namespace) mendLink() {
	n.t.Helper()
	n.kubectl("exec", "deployment/link", "--", "sh", "-c", "kill -CONT -1")
}
