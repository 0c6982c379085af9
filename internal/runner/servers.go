package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
)

// The exit codes of mysqld. Any other, as after SHUTDOWN, RESTART or CLONE, was asked for in SQL.
const (
	// mysqldRefused is for options or files that it cannot start with.
	mysqldRefused = 1
	mysqldCrashed = 2
	// signalled is added to the number of a signal that ends a process.
	signalled = 128
)

const (
	quotedLines        = 10
	longestCrashReport = 200
)

// servers is the MySQL runtime of one run. It keeps an eye on what it starts,
// since nothing can be concluded once a server has met a fault that no step injected.
type servers struct {
	run    *Run
	choice *MySQL
	names  names

	mu   sync.Mutex
	used *MySQLRuntime
	// logs are the servers' sources in the logbook, each with whether it has refused to start.
	logs     map[string]bool
	refusals []verdict.Warning
}

func newServers(r *Run, choice *MySQL) *servers {
	return &servers{run: r, choice: choice, names: names{run: r}, logs: map[string]bool{}}
}

func (s *servers) Start(ctx context.Context, spec cri.Spec) (cri.Container, error) {
	chosen, err := s.choice.choose(ctx, spec.Host, s.run.containers.Engine)
	if err != nil {
		return nil, err
	}
	if _, resolves := spec.Host.(network.PrivateHost); !resolves {
		if spec.Mounts, err = s.names.mount(spec.Mounts); err != nil {
			return nil, err
		}
	}
	party := history.PodParty(s.run.podName(history.Key{Namespace: spec.Namespace, Name: spec.Pod}))
	s.mu.Lock()
	s.used = chosen
	if source := party.LogSource(spec.Name); mysqld.IsServer(spec) && !s.logs[source] {
		s.logs[source] = false
	}
	s.mu.Unlock()
	spec.Output = diskWatch{spec.Output, func() {
		if !s.diskFailed(party) {
			s.run.abort(fmt.Errorf("the mysqld of %s has filled the scratch disk (SEATRIAL_SCRATCH chooses another)", party))
		}
	}}
	return chosen.runtime.Start(ctx, spec)
}

// runtimeName is empty if the run has had no MySQL pod.
func (s *servers) runtimeName() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used == nil {
		return ""
	}
	return s.used.name
}

// warnings name the servers that would not start. They crash-loop, as in a cluster.
func (s *servers) warnings() []verdict.Warning {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// watch judges every exit, and keeps the names up to date, until the run ends.
func (s *servers) watch() {
	for next := 0; ; {
		entries, grown := s.run.history.Since(next)
		next += len(entries)
		for _, entry := range entries {
			if entry.Process != nil && entry.Process.Spontaneous {
				s.judge(entry.Process)
			}
		}
		select {
		case <-grown:
		case <-s.names.stale():
			if err := s.names.refresh(); err != nil {
				s.run.abort(fmt.Errorf("tell MySQL pods the names of Services: %w", err))
				return
			}
		case <-s.run.ctx.Done():
			return
		}
	}
}

func (s *servers) judge(exit *history.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source := exit.Party.LogSource(exit.Container)
	refused, isServer := s.logs[source]
	if !isServer {
		return
	}
	tail := s.run.logs.Tail(source, quotedLines)
	switch code := exit.ExitCode; {
	case (code > signalled || code == mysqldCrashed) && s.diskFailed(exit.Party):
		// InnoDB aborts when it cannot trust its files, and the pod restarts.
	case code > signalled:
		s.run.abort(fmt.Errorf("the mysqld of %s died of signal %d (%s), which no step sent; its log ends:%s",
			exit.Party, code-signalled, syscall.Signal(code-signalled), logbook.Quote(tail)))
	case code == mysqldCrashed:
		s.run.abort(fmt.Errorf("the mysqld of %s crashed:%s", exit.Party, logbook.Quote(crashReport(s.run.logs.Tail(source, longestCrashReport)))))
	case code == mysqldRefused && !refused:
		s.logs[source] = true
		message := fmt.Sprintf("the mysqld of %s exited with status %d", exit.Party, code)
		if i := slices.IndexFunc(tail, func(line logbook.Line) bool { return strings.Contains(line.Text, "[ERROR]") }); i >= 0 {
			_, cause, _ := strings.Cut(tail[i].Text, "[ERROR]")
			message += ":" + cause
		}
		s.refusals = append(s.refusals, verdict.Warning{Message: message})
	}
}

func (s *servers) diskFailed(party history.Party) bool {
	pod, _ := party.Pod()
	return s.run.disks.HasFailed(pod)
}

// crashReport picks the lines around mysqld's note of a fatal signal. The cause comes
// just before that, and a long backtrace after it.
func crashReport(log []logbook.Line) []logbook.Line {
	end := len(log)
	if i := slices.IndexFunc(log, func(line logbook.Line) bool { return strings.Contains(line.Text, "mysqld got signal") }); i >= 0 {
		end = i + 1
	}
	return log[max(0, end-quotedLines):end]
}

// diskWatch passes on a server's output. On a full disk, mysqld says so and waits.
type diskWatch struct {
	output io.Writer
	full   func()
}

func (d diskWatch) Write(p []byte) (int, error) {
	n, err := d.output.Write(p)
	if bytes.Contains(p, []byte("No space left on device")) {
		d.full()
	}
	return n, err
}

// Flush is what package proc calls when the output ends.
func (d diskWatch) Flush() {
	if flusher, ok := d.output.(interface{ Flush() }); ok {
		flusher.Flush()
	}
}
