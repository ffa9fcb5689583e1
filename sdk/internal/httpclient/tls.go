package httpclient

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/prime-mcp/prime/internal/contract/fault"
	"github.com/prime-mcp/prime/internal/contract/pb"
)

const caFileVariable = "PRIME_MCP_CA_FILE"

// TLS is a connection's tls settings. The zero value is none.
type TLS struct {
	// ClientCert, ClientKey and CA are the absolute paths of PEM files. With no
	// ClientKey, the certificate's file holds the key too.
	ClientCert, ClientKey, CA string
	// ServerName is the name to expect in the certificate of the connection's endpoint.
	ServerName string
}

// TLSFromWire accepts nil.
func TLSFromWire(t *pb.TLS) TLS {
	return TLS{ClientCert: t.GetClientCert(), ClientKey: t.GetClientKey(), CA: t.GetCa(), ServerName: t.GetServerName()}
}

// Config returns the configuration for a connection to the endpoint. It trusts
// the CAs that sdk.NewHTTPClient does, and t.CA besides. An error names the file
// at fault; return it as it is, and the user also gets a hint.
func (t TLS) Config() (*tls.Config, error) {
	roots, err := t.roots()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: roots, ServerName: t.ServerName}
	if t.ClientCert == "" && t.ClientKey == "" {
		return config, nil
	}
	if _, err := t.certificate(); err != nil {
		return nil, err
	}
	// Reading the files for each handshake lets a long session pick up a renewed certificate.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.certificate() }
	return config, nil
}

func (t TLS) roots() (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	// The first two are meant for other programs too, and may well be stale.
	for _, variable := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", caFileVariable} {
		path := os.Getenv(variable)
		if path == "" {
			continue
		}
		pem, _ := os.ReadFile(path)
		if !roots.AppendCertsFromPEM(pem) && variable == caFileVariable {
			return nil, fault.Errorf(fault.Invalid, "$%s: cannot read a PEM certificate from %s", variable, path)
		}
	}
	if t.CA == "" {
		return roots, nil
	}
	pem, err := readFile("CA file", "--ca-file", t.CA)
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, badSetting("--ca-file", "the CA file %s holds no PEM certificate", t.CA)
	}
	return roots, nil
}

// certificate loads the client's certificate. With no key file, its own file holds the key too.
func (t TLS) certificate() (*tls.Certificate, error) {
	if t.ClientCert == "" {
		return nil, badSetting("--client-cert", "the client key %s has no client certificate to go with it", t.ClientKey)
	}
	certPEM, err := readFile("client certificate", "--client-cert", t.ClientCert)
	if err != nil {
		return nil, err
	}
	keyFile := cmp.Or(t.ClientKey, t.ClientCert)
	keyPEM, err := readFile("client key", "--client-key", keyFile)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	switch {
	case err == nil:
		return &certificate, nil
	case !x509.NewCertPool().AppendCertsFromPEM(certPEM):
		return nil, badSetting("--client-cert", "the client certificate %s holds no PEM certificate", t.ClientCert)
	case !bytes.Contains(keyPEM, []byte("PRIVATE KEY-----")):
		return nil, badSetting("--client-key", "%s holds no PEM private key", keyFile)
	case bytes.Contains(keyPEM, []byte("ENCRYPTED PRIVATE KEY-----")), bytes.Contains(keyPEM, []byte("4,ENCRYPTED")):
		return nil, badSetting("--client-key", "the client key %s is encrypted, and prime cannot ask for a passphrase", keyFile)
	}
	return nil, badSetting("--client-key", "the client key %s does not match the certificate %s (%v)", keyFile, t.ClientCert, err)
}

func readFile(what, flag, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, badSetting(flag, "cannot read the %s %s: %v", what, path, failed.Err)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err // Windows editors add one.
}

func badSetting(flag, format string, args ...any) *fault.Error {
	e := fault.Errorf(fault.Invalid, format, args...)
	e.Hint = fmt.Sprintf("To use another file, %s.", setWith(flag+" FILE"))
	return e
}

func setWith(flags string) string { return `run "prime mcp set NAME ` + flags + `"` }
