package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Server says how to reach Redis. Sentinels, then Cluster, win over Address.
type Server struct {
	Network string // "tcp" or "unix"
	Address string
	DB      int
	Login   Login
	TLS     *TLS

	Sentinels     []string
	MasterName    string
	SentinelLogin Login

	Cluster []string

	// Timeout bounds each dial, write and read. Zero is what suits the lease.
	Timeout time.Duration
}

func (s Server) canFailOver() bool { return len(s.Sentinels) > 0 || len(s.Cluster) > 0 }

// Login is a user and a password, or a file that is read for each new connection.
type Login struct {
	Username     string
	Password     string
	PasswordFile string
}

// Read returns the current password.
func (l Login) Read() (password string, err error) {
	if l.PasswordFile == "" {
		return l.Password, nil
	}
	text, err := os.ReadFile(l.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("cannot read the password: %w", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")), nil
}

// Without a password go-redis would not log in, and act as the default user.
// A user that needs none takes any.
func (l Login) credentials(context.Context) (username, password string, err error) {
	if password, err = l.Read(); l.Username != "" {
		password = cmp.Or(password, "none")
	}
	return l.Username, password, err
}

// TLS names the files that are read for each new connection. Certificates are
// always verified.
type TLS struct {
	CAFile, CertFile, KeyFile string
	ServerName                string
}

// Config reads the files.
func (t *TLS) Config() (*tls.Config, error) {
	config := &tls.Config{ServerName: t.ServerName}
	if t.CAFile == "" {
		TrustBundledRoots()
	} else {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read tls_ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("cannot use tls_ca_file: it holds no PEM certificate")
		}
	}
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use tls_cert_file with tls_key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// TrustBundledRoots supplies public roots where the system has none, as in a
// scratch image. Importing x509roots/fallback would cost every start 1 ms.
var TrustBundledRoots = sync.OnceFunc(func() {
	pool := x509.NewCertPool()
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	x509.SetFallbackRoots(pool)
})

func (o Options) timeout() time.Duration {
	if o.Timeout > 0 {
		return o.Timeout
	}
	return o.Lease.ioTimeout()
}

func (o Options) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: o.timeout()}
	if o.TLS == nil {
		return dialer.DialContext(ctx, network, address)
	}
	config, err := o.TLS.Config()
	if err != nil {
		return nil, err
	}
	conn, err := (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, address)
	if failed, ok := errors.AsType[*net.OpError](err); err != nil && (!ok || failed.Op != "dial") {
		err = fmt.Errorf("no TLS handshake (check the tls settings): %w", err)
	}
	return conn, err
}

const bufferSize = 4 << 10

// clientOptions turns off go-redis's own retries, which would spend the lease
// unseen, and every greeting that costs a round trip.
func (o Options) clientOptions(address string, login Login) *redis.Options {
	return &redis.Options{
		Network: "tcp", Addr: address, Dialer: o.dial, CredentialsProviderContext: login.credentials,
		Protocol: 2, DisableIdentity: true, MaxRetries: -1, DialerRetries: 1,
		DialTimeout: 2 * o.timeout(), // dial has its own, and says more
		ReadTimeout: o.timeout(), PoolTimeout: o.timeout(), ContextTimeoutEnabled: true,
		PoolSize: 4, ReadBufferSize: bufferSize, WriteBufferSize: bufferSize,
	}
}

func (o Options) masterOptions(address string) *redis.Options {
	options := o.clientOptions(address, o.Login)
	options.DB = o.DB
	if !o.canFailOver() {
		options.Network = o.Network
	}
	return options
}
