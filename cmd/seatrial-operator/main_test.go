package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

func TestBadUsageNamesItsCause(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", Namespace: "test"}},
		CurrentContext: "test",
	}, kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	for arg, want := range map[string]string{
		"--wat":                     "not defined: -wat",
		"serve":                     `unexpected argument "serve"`,
		"--log-level=loud":          "log-level",
		"--http-timeout=0":          "--http-timeout must be positive",
		"--restart-backoff-max=1ms": "at most --restart-backoff-max",
		"--kubeconfig=":             "no cluster to connect to",
		"--kubeconfig=absent":       "absent",
		"--apps-workers=0":          "--apps-",
		"--lease-duration=1500ms":   "whole number of seconds",
		"--lease-duration=5s":       "renewDeadline",

		"--http-address=" + server.Listener.Addr().String(): "--http-address: listen tcp",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		options, err := parseFlags([]string{"--kubeconfig", kubeconfig, "--http-address=127.0.0.1:0", arg}, io.Discard)
		if err == nil {
			err = run(ctx, options, prometheus.NewRegistry())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", arg, err, want)
		}
		cancel()
	}
}

func TestTheManualHasEveryFlagWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/apps.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `--([a-z-]+)` \\| `?([^`|]*)`? ?\\|").FindAllSubmatch(manual, -1) {
		documented[string(row[1])] = string(row[2])
	}
	flags := new(options).flags()
	flags.VisitAll(func(f *flag.Flag) {
		value, listed := documented[f.Name]
		delete(documented, f.Name)
		switch {
		case strings.HasPrefix(f.Name, "mysql-") || strings.HasPrefix(f.Name, "topology-"):
		case !listed:
			t.Errorf("the manual lacks --%s", f.Name)
		case f.Value.Set(value) != nil || f.Value.String() != f.DefValue:
			t.Errorf("the default of --%s is %q, and the manual says %q", f.Name, f.DefValue, value)
		}
	})
	for name := range documented {
		t.Errorf("there is no --%s", name)
	}
}

func TestHelpListsTheFlags(t *testing.T) {
	var help strings.Builder
	if _, err := parseFlags([]string{"--help"}, &help); !errors.Is(err, flag.ErrHelp) || !strings.Contains(help.String(), "-lease-duration") {
		t.Errorf("got %v and:\n%s", err, help.String())
	}
}

type recorder struct{ methods []string }

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.methods = append(r.methods, request.Method)
	return nil, errors.ErrUnsupported
}

func TestAWriteIsNotSentOnceTheLeadIsLost(t *testing.T) {
	ctx, depose := context.WithCancelCause(t.Context())
	next := new(recorder)
	send := func(method string) error {
		_, err := leaderOnly{next}.RoundTrip(httptest.NewRequestWithContext(ctx, method, "/", nil)) //nolint:bodyclose // There is never a response.
		return err
	}
	if err := send(http.MethodPut); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("while leading: %v", err)
	}
	depose(supervisor.ErrNotLeader)
	if err := send(http.MethodDelete); !errors.Is(err, supervisor.ErrNotLeader) || len(next.methods) != 1 {
		t.Errorf("once deposed: %v, and %v were sent", err, next.methods)
	}
}

func TestHealthAndMetricsAreServedAndALostListenerIsReplaced(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(supervisor.New(supervisor.Backoff{}))
	serve := serveHTTP(listener, registry, time.Minute)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- serve(ctx) }()

	for path, want := range map[string]string{"/healthz": "ok", "/metrics": "seatrial_supervisor_leader 0"} {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s: got %q and %v", path, body, err)
		}
	}
	listener.Close()
	if err := <-ended; err == nil {
		t.Error("the loss of the listener was not an error")
	}
	stop()
	if err := serve(ctx); err != nil {
		t.Errorf("the next run: %v", err)
	}
}
