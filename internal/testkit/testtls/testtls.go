// Package testtls is a private CA for tests, and HTTPS in front of a loopback server.
package testtls

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A Certificate is one that a test made, in memory and as PEM files.
type Certificate struct {
	tls.Certificate
	CertFile, KeyFile string
}

// A CA signs certificates. Its CertFile is what a client must trust.
type CA struct {
	Certificate
	t testing.TB
}

// NewCA makes a CA that nothing trusts yet.
func NewCA(t testing.TB) *CA {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true}
	return &CA{create(t, template, nil), t}
}

// Issue makes a certificate for the given host names and addresses. With none, it is a client's.
func (ca *CA) Issue(hosts ...string) Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "leaf"}}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return create(ca.t, template, &ca.Certificate)
}

// Server returns the configuration of a server with a certificate for hosts.
func (ca *CA) Server(hosts ...string) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{ca.Issue(hosts...).Certificate}}
}

// MutualServer is [CA.Server] for a server that admits only the clients of ca.
func (ca *CA) MutualServer(hosts ...string) *tls.Config {
	config := ca.Server(hosts...)
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	config.ClientCAs.AddCert(ca.Leaf)
	return config
}

// Front serves HTTPS on loopback until the test ends, and passes each request on to the backend URL.
func Front(t testing.TB, backend string, config *tls.Config) *httptest.Server {
	target, err := url.Parse(backend)
	check(t, err)
	quiet := log.New(t.Output(), "", 0)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = quiet
	front := httptest.NewUnstartedServer(proxy)
	front.TLS, front.Config.ErrorLog = config, quiet
	front.StartTLS()
	t.Cleanup(front.Close)
	return front
}

// create signs template with signer's key, or with its own if signer is nil.
func create(t testing.TB, template *x509.Certificate, signer *Certificate) Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template.NotAfter = time.Now().Add(time.Hour)
	if signer == nil {
		signer = &Certificate{Certificate: tls.Certificate{Leaf: template, PrivateKey: private}}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, public, signer.PrivateKey)
	check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)

	dir := t.TempDir()
	c := Certificate{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	check(t, os.WriteFile(c.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	check(t, os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	c.Certificate, err = tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	check(t, err)
	return c
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
