package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// ServerName is the one DNS name in a server's certificate, which also covers
// the loopback addresses.
const ServerName = "redis.test"

// Certificates holds the paths of a fresh authority's PEM files.
type Certificates struct {
	CA                    string
	ServerCert, ServerKey string
	ClientCert, ClientKey string

	client *tls.Config
}

// NewCertificates makes an authority, and a server and a client that it signed.
func NewCertificates(t testing.TB) *Certificates {
	t.Helper()
	dir := shortTempDir(t)
	authority := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	var authorityKey *ecdsa.PrivateKey
	issue := func(name string, template *x509.Certificate) (certFile, keyFile string) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, "make a key", err)
		if template == authority {
			authorityKey = key
		}
		template.Subject = pkix.Name{CommonName: name}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		cert, err := x509.CreateCertificate(rand.Reader, template, authority, &key.PublicKey, authorityKey)
		must(t, "sign a certificate", err)
		secret, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, "encode a key", err)
		return writeFile(t, dir, name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))),
			writeFile(t, dir, name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})))
	}

	c := &Certificates{}
	var authorityKeyFile string
	c.CA, authorityKeyFile = issue("authority", authority)
	c.ServerCert, c.ServerKey = issue("server", &x509.Certificate{
		DNSNames:    []string{ServerName},
		IPAddresses: []net.IP{net.ParseIP(loopback), net.IPv6loopback},
		// Replicas and Sentinels present it as clients.
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	c.ClientCert, c.ClientKey = issue("client", &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})

	root, err := tls.LoadX509KeyPair(c.CA, authorityKeyFile)
	must(t, "load the authority", err)
	client, err := tls.LoadX509KeyPair(c.ClientCert, c.ClientKey)
	must(t, "load the client's certificate", err)
	c.client = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{client}, ServerName: ServerName}
	c.client.RootCAs.AddCert(root.Leaf)
	return c
}
