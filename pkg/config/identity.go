package config

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cronha/cronha/pkg/store"
)

var errTickInPod = errors.New("--tick needs an id in a Kubernetes pod, or else each retry would be a new site: " +
	"set id (CRONHA_ID) to that of the site's electors")

func inPod() bool { return os.Getenv("KUBERNETES_SERVICE_HOST") != "" }

// hasPodHostsFile knows a pod without the environment, which cron and sudo clear.
func hasPodHostsFile() bool {
	hosts, err := os.Open("/etc/hosts")
	if err != nil {
		return false
	}
	defer hosts.Close()
	line, _ := bufio.NewReader(hosts).ReadString('\n')
	return strings.HasPrefix(line, "# Kubernetes-managed hosts file")
}

// Site is the id, or else one that no other machine or pod has, even under the same name.
func (s *Settings) Site() (store.Site, error) {
	if s.ID != "" {
		return store.Site(s.ID), nil
	}
	host, hostErr := os.Hostname()
	seed, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err := errors.Join(hostErr, bootErr); err != nil {
		return "", fmt.Errorf("cannot make a default id, so set id (CRONHA_ID): %w", err)
	}
	if hasPodHostsFile() {
		// Pods on one node share its boot id, and a name too if they use its
		// network or live in different namespaces. Containers of one pod share these.
		for _, namespace := range []string{"/proc/self/ns/net", "/proc/self/ns/ipc"} {
			name, _ := os.Readlink(namespace)
			seed = append(seed, name...)
		}
	}
	digest := sha256.Sum256(seed)
	return store.Site(fmt.Sprintf("%s-%x", host, digest[:4])), nil
}
