//go:build sdks && long

package rust

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestTLS is long because it compiles rustls, and the SDK a second time.
func TestTLS(t *testing.T) {
	worker, err := Example(t.Context(), "worker", "--features=tls")
	must(t, err)
	server := startServer(t)
	target, err := url.Parse(server.URL)
	must(t, err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{localhostCertificate(t)}}
	front.StartTLS()
	t.Cleanup(front.Close)

	roots := filepath.Join(t.TempDir(), "roots.pem")
	must(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	cmd := program(strings.Replace(front.URL, "127.0.0.1", "localhost", 1), worker...)
	cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+roots)
	keepWorking(t, cmd)
	runsJobs(t, server)
}

// localhostCertificate stands in for httptest's own, which is an authority's and so is refused by rustls.
func localhostCertificate(t *testing.T) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
}
