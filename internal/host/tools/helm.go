package tools

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/host/proc"
)

const (
	// oldestHelm is the first version that has --labels.
	oldestHelm = "3.13"
	helmModule = "helm.sh/helm/v4"
	// helmFromSource is a patch release of defaultHelm.
	helmFromSource = "v4.2.4"
)

// helmByGo builds Helm from its module.
func helmByGo() (installer, error) {
	compiler, err := exec.LookPath("go")
	if err != nil {
		return installer{}, errors.New(helmModule + ": go is not on PATH")
	}
	return installer{helmModule + " with go install", func(ctx context.Context, prefix string) error {
		// Built without the flag, it does not know its patch release.
		args := []string{"install", "-ldflags=-s -w -X " + helmModule + "/internal/version.version=" + helmFromSource, helmModule + "/cmd/helm@" + helmFromSource}
		env := append(os.Environ(), "GOBIN="+filepath.Dir(Helm.under(prefix)), "GOFLAGS=", "GOOS=", "GOARCH=", "CGO_ENABLED=0")
		_, err := proc.Output(ctx, proc.Spec{Path: compiler, Args: args, Env: env})
		return err
	}}, nil
}
