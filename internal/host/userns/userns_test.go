package userns_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/seatrial/seatrial/internal/host/userns"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	idle   = userns.NewTask("test-idle", func([]string) error { return nil })
	report = userns.NewTask("test-report", func(args []string) error {
		input, _ := io.ReadAll(os.Stdin)
		return fmt.Errorf("%d:%d %s %s", os.Geteuid(), os.Getegid(), args, input)
	})
	giveAway = userns.NewTask("test-give", func(args []string) error {
		return errors.Join(os.MkdirAll(filepath.Join(args[0], "inner"), 0o700), os.Chown(args[0], 1, 1))
	})
)

func needNamespaces(t *testing.T) {
	t.Helper()
	if err := idle.Run(t.Context(), nil); err != nil {
		t.Skipf("this host forbids user namespaces: %v", err)
	}
}

func TestATaskRunsAsRootAndItsErrorComesBack(t *testing.T) {
	needNamespaces(t)
	if err := report.Run(t.Context(), strings.NewReader("input"), "a", "b"); err == nil || err.Error() != "0:0 [a b] input" {
		t.Errorf("got %v", err)
	}
}

func TestATaskEndsWithItsContext(t *testing.T) {
	needNamespaces(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := report.Run(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOtherUsersExistAsMappedSaysAndEmptyRemovesTheirFiles(t *testing.T) {
	needNamespaces(t)
	dir, ids := t.TempDir(), userns.Mapped()
	err := giveAway.Run(t.Context(), nil, filepath.Join(dir, "theirs"))
	if others := ids.Lack == nil; (err == nil) != others || ids.HasUser(1) != others || ids.HasGroup(1) != others || !ids.HasUser(0) {
		t.Errorf("giving a directory away: got %v with the ids %+v", err, ids)
	}
	if err := errors.Join(userns.Empty(dir), os.Remove(dir), userns.Empty(dir)); err != nil {
		t.Error(err)
	}
}

func TestEmptyRefusesADirectoryWithNoName(t *testing.T) {
	t.Chdir(t.TempDir())
	if userns.Empty("") == nil {
		t.Error("it emptied the working directory")
	}
}
