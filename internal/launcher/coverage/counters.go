package coverage

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
)

// BuildFlags give a program counters at an address that its symbols tell, and which only ever go from 0 to 1.
var BuildFlags = []string{"-cover", "-covermode=set", "-buildmode=exe"}

// Program holds the counters of all the processes of one program. Go writes them only when
// a process exits in good order, so they are read from its memory. It is safe for concurrent use.
type Program struct {
	path    string
	file    fs.FileInfo
	address int64

	mu sync.Mutex
	// counters is that part of the memory, with every bit set that any process had.
	counters []byte
	err      error
}

func openProgram(path string) (*Program, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the coverage of a `go` controller needs Linux")
	}
	executable, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer executable.Close()
	// Having none is reported below.
	symbols, _ := executable.Symbols()
	var start, end uint64
	for _, symbol := range symbols {
		switch symbol.Name {
		case "runtime.covctrs":
			start = symbol.Value
		case "runtime.ecovctrs":
			end = symbol.Value
		}
	}
	if start == 0 || end < start {
		return nil, fmt.Errorf("no symbol of %s says where its counters are; take -ldflags=-s out of GOFLAGS", filepath.Base(path))
	}
	p := &Program{path: path, address: int64(start), counters: make([]byte, end-start)}
	if p.file, err = os.Stat(path); err != nil {
		return nil, err
	}
	return p, os.Mkdir(p.Dir(), 0o700)
}

// Dir is the GOCOVERDIR of the program's processes.
func (p *Program) Dir() string { return p.path + ".cover" }

// Read takes in the counters of a process, and reports whether that runs the program.
func (p *Program) Read(pid int) (runsIt bool) {
	running, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil || !os.SameFile(running, p.file) {
		return false
	}
	counters, err := p.readSteady(pid)
	p.mu.Lock()
	defer p.mu.Unlock()
	// Any other error is of a process that has just ended. So is this one, if the process no longer has its program.
	if _, gone := os.Stat(fmt.Sprintf("/proc/%d/exe", pid)); errors.Is(err, fs.ErrPermission) && gone == nil {
		p.err = fmt.Errorf("%w (it takes kernel.yama.ptrace_scope 0 or 1)", err)
	}
	for i, b := range counters {
		p.counters[i] |= b
	}
	return true
}

// readSteady reads until it gets the same twice. One reading of a process that runs may hold a function's counters without their heading.
func (p *Program) readSteady(pid int) ([]byte, error) {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	for previous := []byte(nil); ; {
		current := make([]byte, len(p.counters))
		if _, err := memory.ReadAt(current, p.address); err != nil {
			return nil, err
		}
		if bytes.Equal(previous, current) {
			return current, nil
		}
		previous = current
	}
}

// The format is that of Go's internal/coverage, version 1, which no exported package writes.
const (
	metaPrefix = "covmeta."
	// A function that has been entered has the number of its counters, its package and its own number before them.
	headingWords = 3
	rawCounters  = 1
)

type counterFileHeader struct {
	Magic     [4]byte
	Version   uint32
	MetaHash  [16]byte
	Flavor    uint8
	BigEndian bool
	_         [6]byte

	Functions           uint64
	StringsLen, ArgsLen uint32
	// Two empty tables, and padding.
	_ [4]byte
}

type counterFileFooter struct {
	Magic    [4]byte
	_        [4]byte
	Segments uint32
	_        [4]byte
}

// writeCounters writes the file that a process would have, had it done all that any has. It needs mu.
func (p *Program) writeCounters(metaHash string) error {
	magic := [4]byte{0, 'c', 'w', 'm'}
	header := counterFileHeader{Magic: magic, Version: 1, Flavor: rawCounters, StringsLen: 1, ArgsLen: 3}
	if hash, err := hex.DecodeString(metaHash); err != nil || copy(header.MetaHash[:], hash) != len(header.MetaHash) {
		return fmt.Errorf("%s%s is not named as Go names it", metaPrefix, metaHash)
	}
	words := make([]uint32, len(p.counters)/4)
	if _, err := binary.Decode(p.counters, binary.NativeEndian, words); err != nil {
		return err
	}
	var functions []uint32
	for len(words) > 0 {
		if words[0] == 0 {
			words = words[1:]
			continue
		}
		length := headingWords + int(words[0])
		if length > len(words) {
			return errors.New("its counters are not laid out as those of the Go releases that Seatrial knows")
		}
		// Packages count from 1 in memory and from 0 in the file. Below 1 are the runtime's own.
		if function := words[:length]; int32(function[1]) > 0 && slices.Contains(function[headingWords:], 1) {
			function[1]--
			functions, header.Functions = append(functions, function...), header.Functions+1
		}
		words = words[length:]
	}
	var file bytes.Buffer
	for _, part := range []any{header, functions, counterFileFooter{Magic: magic, Segments: 1}} {
		if err := binary.Write(&file, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(p.Dir(), "covcounters."+metaHash+".0.0"), file.Bytes(), 0o600)
}
