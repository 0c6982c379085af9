package kubeletapi

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAClosedStreamStillTakesInputRatherThanResetting(t *testing.T) {
	g := NewWithT(t)
	closed := make(chan error, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := lingering{w}.Hijack()
		if err == nil {
			_, _ = io.WriteString(conn, "exit code") // The client checks what arrives.
			err = conn.Close()
		}
		closed <- err
	}))
	defer server.Close()
	transport, ok := server.Client().Transport.(*http.Transport)
	g.Expect(ok).To(BeTrue())
	conn, err := (&tls.Dialer{Config: transport.TLSClientConfig}).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	defer conn.Close()

	g.Expect(io.WriteString(conn, "GET / HTTP/1.1\r\nHost: node\r\n\r\n")).Error().NotTo(HaveOccurred())
	g.Expect(io.ReadAll(conn)).To(BeEquivalentTo("exit code"))
	g.Expect(conn.Write(make([]byte, 1<<20))).Error().NotTo(HaveOccurred())
	g.Expect(conn.Close()).To(Succeed())
	g.Expect(<-closed).To(Succeed())
}
