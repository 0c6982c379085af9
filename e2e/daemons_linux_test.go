package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// daemonScripts are two programs. `daemon NAME` leaves behind a process that has no
// environment, session or parent of ours, with its ID in NAME.pid. `lives NAME` succeeds while that runs.
const daemonScripts = `
-- daemon --
#!/bin/sh
file=${0%/*}/$1.pid
(env -i setsid nohup sh -c 'echo $$ > "$0"; exec sleep 300' "$file" >/dev/null 2>&1 &)
until [ -s "$file" ]; do sleep 0.01; done
-- lives --
#!/bin/sh
until [ -s "${0%/*}/$1.pid" ]; do sleep 0.01; done
grep -qs 300 "/proc/$(cat "${0%/*}/$1.pid")/cmdline" || exit 1
`

// daemons has every kind of program start one. DIR holds the scripts.
const daemons = header + `network: NETWORK
controllers:
  killed: {command: [sh, -c, "DIR/daemon killed-controller; exec sleep 300"]}
  left: {command: [sh, -c, "DIR/daemon left-controller; exec sleep 300"]}
pods: [{runtime: process}]
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: killed}
        spec: {containers: [{name: main, image: host, command: [sh, -c, "DIR/daemon killed-pod; exec sleep 300"]}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: left}
        spec:
          containers:
            - name: main
              image: host
              command: [sh, -c, "DIR/daemon left-pod; exec sleep 300"]
              lifecycle: {postStart: {exec: {command: [DIR/daemon, hook]}}}
              readinessProbe: {exec: {command: [DIR/daemon, probe]}, timeoutSeconds: 30}
  - {expect: pod, count: 2, condition: Ready}
  - run: DIR/daemon step
  - run: kubectl exec left -- DIR/daemon exec
  - {run: DIR/lives step || DIR/lives exec || DIR/lives probe || DIR/lives hook, exitCode: 1}
  - run: DIR/lives killed-controller && DIR/lives killed-pod
  - {kill: controller/killed, down: true}
  - {kill: pod/killed, down: true}
  - {run: DIR/lives killed-controller || DIR/lives killed-pod, exitCode: 1}
  - run: DIR/lives left-controller && DIR/lives left-pod
`

// daemonLives is the script `lives`.
func daemonLives(t *testing.T, dir, name string) bool {
	t.Helper()
	pid, err := os.ReadFile(filepath.Join(dir, name+".pid"))
	succeed(t, err)
	words, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline") // There is none once it has gone.
	return strings.Contains(string(words), "300")
}

func TestADaemonEndsWithWhateverStartedIt(t *testing.T) {
	t.Parallel()
	g := gomega.NewWithT(t)
	dirs, scenarios := map[string]string{}, ""
	for _, network := range []string{"loopback", "auto"} {
		dirs[network] = cli.Files(t, daemonScripts)
		scenarios += "-- " + network + ".yaml --\n" + strings.NewReplacer("NETWORK", network, "DIR", dirs[network]).Replace(daemons)
	}
	cli.Run(t, "run", "--jobs", "2", cli.Files(t, scenarios)).Want(t, 0)
	for network, dir := range dirs {
		g.Expect(daemonLives(t, dir, "left-controller")).To(gomega.BeFalse(), network)
		g.Expect(daemonLives(t, dir, "left-pod")).To(gomega.BeFalse(), network)
	}
}
