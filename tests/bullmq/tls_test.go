//go:build sdks

package bullmq

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/queueflow/queueflow/tests/harness"
)

func TestTLSWorksAndIsVerified(t *testing.T) {
	inBothVersions(t, func(t *testing.T, f *fixture) {
		address, err := harness.FreeAddress()
		require.NoError(t, err)
		_, port, _ := net.SplitHostPort(address)
		certificate := loopbackCertificate(t)
		f.variables = append(f.variables, "PEM="+certificate, "TLS_PORT="+port)
		f.js(`
			const { PEM, TLS_PORT } = process.env;
			await redis.config("set", "tls-cert-file", PEM, "tls-key-file", PEM, "tls-auth-clients", "no", "tls-port", TLS_PORT);
			await fill(0, 1);`)

		require.Contains(t, f.copy(failure, "mail", "--redis-url=rediss://"+address), "certificate")
		f.variables = append(f.variables, "NODE_EXTRA_CA_CERTS="+certificate)
		require.Contains(t, f.copy(0, "mail", "--redis-url=rediss://"+address), "copied 1 job")
	})
}

// loopbackCertificate returns a file with httptest's certificate and its key.
func loopbackCertificate(t *testing.T) string {
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path := filepath.Join(t.TempDir(), "loopback.pem")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}
