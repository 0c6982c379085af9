package proc

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"
)

// drainLimit bounds the wait for the end of the output, which never comes if a
// process that we may not kill has been handed the pipe.
const drainLimit = 5 * time.Second

// streams are the pipes to and from one process. Package exec would make them too,
// but its Wait does not return while a descendant holds one open.
type streams struct {
	childEnds []*os.File
	input     *os.File
	outputs   []*os.File
	copying   sync.WaitGroup
}

func (s *streams) connect(cmd *exec.Cmd, spec Spec) (err error) {
	if cmd.Stdin, err = s.from(spec.Stdin); err != nil {
		return err
	}
	if cmd.Stdout, err = s.to(spec.Stdout); err != nil {
		return err
	}
	if spec.Stderr != nil && reflect.ValueOf(spec.Stderr).Comparable() && spec.Stderr == spec.Stdout {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = s.to(spec.Stderr)
	return err
}

func (s *streams) from(source io.Reader) (io.Reader, error) {
	if _, isFile := source.(*os.File); isFile || source == nil {
		return source, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds, s.input = append(s.childEnds, r), w
	go func() {
		// A process is free not to read its input.
		_, _ = io.Copy(w, source)
		w.Close()
	}()
	return r, nil
}

func (s *streams) to(sink io.Writer) (io.Writer, error) {
	if _, isFile := sink.(*os.File); isFile || sink == nil {
		return sink, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds, s.outputs = append(s.childEnds, w), append(s.outputs, r)
	s.copying.Go(func() {
		// A sink that fails closes the pipe, as the next command of a pipeline would.
		defer r.Close()
		_, _ = io.Copy(sink, r)
		if flusher, ok := sink.(interface{ Flush() }); ok {
			flusher.Flush()
		}
	})
	return w, nil
}

func (s *streams) closeChildEnds() {
	for _, end := range s.childEnds {
		end.Close()
	}
}

// finish waits until the output has been copied.
func (s *streams) finish() {
	if s.input != nil {
		s.input.Close()
	}
	for _, output := range s.outputs {
		// This fails only for a pipe that has been drained and closed.
		_ = output.SetReadDeadline(time.Now().Add(drainLimit))
	}
	s.copying.Wait()
}
