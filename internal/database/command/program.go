package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/host/proc"
)

const (
	// maxAnswer has room for every row that a run may write.
	maxAnswer = 16 << 20
	// exitLimit is how long a program that has closed its output is given to exit, so that its status can be told.
	exitLimit = time.Second
)

// program is one process. It is for one goroutine.
type program struct {
	driver            Driver
	process           *proc.Process
	release           func()
	requests, answers *os.File
	lines             *bufio.Scanner
	complaints        lastLine
	closed            bool
}

func (d Driver) start(server database.Server) (*program, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer stdout.Close()
	p := &program{driver: d, requests: requests, answers: answers, lines: bufio.NewScanner(answers)}
	p.lines.Buffer(nil, maxAnswer)
	p.lines.Split(wholeLines)
	p.process, p.release, err = d.Start(proc.Spec{Stdin: stdin, Stdout: stdout, Stderr: &p.complaints, Env: []string{
		"SEATRIAL_HOST=" + server.Address.Addr().String(), "SEATRIAL_PORT=" + strconv.Itoa(int(server.Address.Port())),
		"SEATRIAL_TABLE=seatrial_traffic_" + strconv.Itoa(d.Table),
		"SEATRIAL_USER=" + server.User, "SEATRIAL_PASSWORD=" + server.Password, "SEATRIAL_DATABASE=" + server.Database,
	}})
	if err != nil {
		return nil, errors.Join(err, requests.Close(), answers.Close())
	}
	return p, nil
}

// wholeLines drops a last line that has no end: half a list of rows would read as a loss.
func wholeLines(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }

func (p *program) Close() error {
	if p.closed {
		return nil
	}
	p.closed = true
	p.process.Kill()
	p.release()
	return errors.Join(p.requests.Close(), p.answers.Close())
}

// ask sends a line and returns the next. After an error the program is gone.
func (p *program) ask(ctx context.Context, request string) (string, error) {
	if p.closed {
		return "", os.ErrClosed
	}
	patient, cancel := context.WithTimeout(ctx, p.driver.Patience)
	defer cancel()
	defer context.AfterFunc(patient, func() {
		_ = p.requests.SetDeadline(time.Now())
		_ = p.answers.SetDeadline(time.Now())
	})()
	_, err := p.requests.WriteString(request + "\n")
	if err == nil && p.lines.Scan() {
		return p.lines.Text(), nil
	}
	defer p.Close()
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return "", p.nonsense(request, "a line without end", "one of at most 16 MiB")
	}
	fate := "closed its standard streams"
	select {
	case <-p.process.Done():
		fate = fmt.Sprintf("exited with status %d", p.process.ExitCode())
	case <-patient.Done():
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		fate = fmt.Sprintf("gave no answer for %s, and was killed", p.driver.Patience)
	case <-time.After(exitLimit):
	}
	p.driver.Note("a client " + fate)
	if last := p.complaints.String(); last != "" {
		fate += "; its last complaint: " + last
	}
	return "", errors.New("the client " + fate)
}

func (p *program) nonsense(request, answer, wanted string) error {
	_ = p.Close()
	err := fmt.Errorf("the client answered %q with %q; want %s, and anything else on standard error", request, clip(answer), wanted)
	p.driver.Fail(err)
	return err
}

// longestQuote is as much of a program's line as goes into a message.
const longestQuote = 200

func clip(text string) string {
	if len(text) > longestQuote {
		return strings.ToValidUTF8(text[:longestQuote], "") + "..."
	}
	return text
}

// lastLine keeps the end of what is written to it.
type lastLine struct {
	mu   sync.Mutex
	tail []byte
}

func (l *lastLine) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail, p...)
	l.tail = l.tail[max(0, len(l.tail)-4096):]
	return len(p), nil
}

func (l *lastLine) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := strings.TrimSpace(string(l.tail))
	return clip(text[strings.LastIndex(text, "\n")+1:])
}
