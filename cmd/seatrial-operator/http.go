package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

// serveHTTP returns the controller behind /healthz and /metrics. Its first run
// uses the listener, and later ones listen anew at the same address.
func serveHTTP(listener net.Listener, metrics prometheus.Gatherer, timeout time.Duration) supervisor.Controller {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))

	address := listener.Addr().String()
	return func(ctx context.Context) (err error) {
		if listener == nil {
			if listener, err = net.Listen("tcp", address); err != nil {
				return err
			}
		}
		defer func() { listener = nil }()

		server := &http.Server{Handler: mux, ReadTimeout: timeout, WriteTimeout: timeout}
		defer server.Close()
		defer context.AfterFunc(ctx, func() { server.Close() })()
		if err := server.Serve(listener); ctx.Err() == nil {
			return err
		}
		return nil
	}
}
