package launcher_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher/rebind"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func (b *bench) wantOwnMetrics(replica int) {
	b.Helper()
	want := fmt.Sprintf("replica{namespace=%q} %d", b.options.Namespace, replica)
	if got := b.scrape(history.ControllerParty("op", replica)); got != want {
		b.Errorf("got %q, want %q", got, want)
	}
}

func TestEachReplicaHasItsOwnPortWhichItKeeps(t *testing.T) {
	eachWay(t, func(t *testing.T, program string) {
		b := launch(t, `controllers: {op: {`+program+`, replicas: 2, args: ["-plain=127.0.0.1:${{ port('m') }}"], metrics: "${{ port('m') }}"}}`)
		b.wantOwnMetrics(1)
		b.must(b.Kill(t.Context(), first, true))
		if _, err := b.Scrape(t.Context(), first); err == nil {
			t.Error("a dead replica was scraped")
		}
		b.must(b.Stop(t.Context(), "controller/op/1"))
		b.must(b.Start(t.Context(), first))
		b.works("a")
		b.wantOwnMetrics(0)
	})
}

func TestProtectedMetricsAreScrapedWithAToken(t *testing.T) {
	t.Parallel()
	b := launch(t, `controllers: {op: {func: operator, args: ["-secure=127.0.0.1:${{ port('m') }}"], metrics: ":${{ port('m') }}"}}`)
	b.wantOwnMetrics(0)
}

func TestMetricsThatCannotBeScrapedAreAMistakeInTheScenario(t *testing.T) {
	t.Parallel()
	for option, want := range map[string]string{
		``:                              "set `metrics`",
		`, metrics: localhost`:          "write a port",
		`, metrics: "pod.invalid:8080"`: "a controller is reached on 127.0.0.1",
	} {
		b := launch(t, `controllers: {op: {func: operator, autostart: false`+option+`}}`)
		_, err := b.Scrape(t.Context(), first)
		if invalid := new(source.Error); !errors.As(err, &invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", option, err, want)
		}
	}
}

func TestProcessesWithTheSameFixedPortsRunSideBySide(t *testing.T) {
	t.Parallel()
	if !rebind.Available() {
		t.Skip("binds cannot be moved on this host")
	}
	metrics, webhook := fixedPort(t), fixedPort(t)
	text := `webhooks: [hooks.yaml], controllers: {op: {command: [OPERATOR], replicas: 2, ` +
		`args: ["-plain=127.0.0.1:` + metrics + `", "-secure=127.0.0.1:` + webhook + `"], metrics: ` + metrics + `, webhook: {port: ` + webhook + `}}}` + hooks
	one, two := launch(t, text), launch(t, text)
	if got := one.awaitLine(first, "listening on "); got != "127.0.0.1:"+metrics {
		t.Errorf("the first to ask for port %s listens on %s", metrics, got)
	}
	two.awaitLine(first, "seatrial: port "+metrics+" is not free")
	for _, b := range []*bench{one, two} {
		b.wantOwnMetrics(0)
		b.wantOwnMetrics(1)
		b.must(b.Kill(t.Context(), first, true))
		b.wantAdmission("a")
	}
}

func TestFuncsWithTheSameFixedPortTakeTurns(t *testing.T) {
	t.Parallel()
	port := fixedPort(t)
	text := `controllers: {op: {func: operator, args: ["-plain=127.0.0.1:` + port + `"], metrics: ` + port + `}}`
	one, two := launch(t, text), newBench(t, text)
	launched := make(chan error)
	go func() { launched <- two.launch() }()
	one.must(one.Kill(t.Context(), first, false))
	one.works("a")
	two.wantLives(first, "")
	one.must(one.Close())
	two.must(<-launched)
	two.wantOwnMetrics(0)
}

func TestAClashThatCannotBeResolvedSaysWhatToSet(t *testing.T) {
	t.Parallel()
	port := fixedPort(t)
	stranger, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	for _, options := range []string{`args: ["-plain=127.0.0.1:` + port + `"]`, `metrics: ` + port, `replicas: 2, metrics: ` + port} {
		b := newBench(t, `controllers: {op: {func: operator, `+options+`}}`)
		err := b.failure()
		if failure := new(check.Violation); errors.As(err, &failure) {
			t.Errorf("%s: the clash is held against the controller", options)
		}
		b.wantText(options, explain(err), "s.yaml:2", "port "+port+" is taken", "${{ port('health') }}")
	}
}
