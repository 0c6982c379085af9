package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// renderLimit ends a template that loops.
const renderLimit = time.Minute

// HelmEnvironment returns env without the user's settings for Helm, and with Helm's own files kept in dir.
func HelmEnvironment(env []string, dir string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, "HELM_") })
	return append(env, "HELM_CACHE_HOME="+filepath.Join(dir, "cache"), "HELM_CONFIG_HOME="+filepath.Join(dir, "config"), "HELM_DATA_HOME="+filepath.Join(dir, "data"))
}

// helm is Helm's program with a scratch directory, and with no cluster.
type helm struct {
	program, dir string
	remove       func() error
}

func startHelm(ctx context.Context, options tools.Options) (h *helm, err error) {
	h = &helm{}
	if h.program, err = tools.Find(ctx, tools.Helm, options); err != nil {
		return nil, err
	}
	h.dir, h.remove, err = proc.Scratch()
	return h, err
}

// output has as its error what Helm said.
func (h *helm) output(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), renderLimit, fmt.Errorf("the chart has not rendered after %s", renderLimit))
	defer cancel()
	var stdout, stderr bytes.Buffer
	env := HelmEnvironment(append(proc.Environ(), "KUBECONFIG="+os.DevNull), h.dir)
	code, err := proc.Run(ctx, proc.Spec{Path: h.program, Args: args, Env: env, Stdout: &stdout, Stderr: &stderr})
	if err == nil && code != 0 {
		err = errors.New(HelmCause(stderr.String(), code))
	}
	return stdout.Bytes(), err
}

// Arguments name the chart, and then its values, to `helm install` and its like. They may lead into dir, a scratch directory.
func (c Chart) Arguments(dir string) ([]string, error) {
	path, err := yamlfile.Abs(c.Path)
	if err == nil {
		path, err = withDependencies(path, dir)
	}
	if err != nil {
		return nil, source.Position{File: c.Path}.Errorf("%w", err)
	}
	args := []string{path}
	for _, file := range c.Values {
		// Helm reads this flag as a line of CSV.
		args = append(args, `--values="`+strings.ReplaceAll(file, `"`, `""`)+`"`)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Set)) {
		args = append(args, setFlags(key, c.Set[key])...)
	}
	return args, nil
}

var specialInKeys = regexp.MustCompile(`[.,=\[\\]`)

// setFlags sets each entry of a map by itself, so that the rest of the map stays.
func setFlags(key string, value any) (flags []string) {
	switch value := value.(type) {
	case int, int64, nil:
		// From JSON, a template would print a million as 1e+06.
		text, _ := json.Marshal(value)
		return []string{fmt.Sprintf("--set=%s=%s", key, text)}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			flags = append(flags, setFlags(key+"."+specialInKeys.ReplaceAllString(name, `\$0`), value[name])...)
		}
		if len(flags) > 0 {
			return flags
		}
	}
	text, _ := json.Marshal(value) // It is a JSON value.
	return []string{fmt.Sprintf("--set-json=%s=%s", key, text)}
}

var (
	helmError     = regexp.MustCompile(`(?ms)^Error: (.*?)(?:^Use --debug.*)?\z`)
	templatePlace = regexp.MustCompile(`([\w.-]+/(?:charts|templates)/[^\s:()"]+)(?::(\d+))?(?::(\d+))?`)
	notFetched    = regexp.MustCompile(`missing in charts/ directory: ([\w., -]+)`)
)

// HelmCause gives, in one line, why Helm failed.
func HelmCause(stderr string, code int) string {
	if found := helmError.FindStringSubmatch(stderr); found != nil {
		stderr = found[1]
	}
	if cause := strings.Join(strings.Fields(stderr), " "); cause != "" {
		return cause
	}
	return fmt.Sprintf("it exited with status %d", code)
}

// Explain gives Helm's cause the place in the chart that it names.
func (c Chart) Explain(cause string) error {
	if missing := notFetched.FindStringSubmatch(cause); missing != nil {
		return source.Position{File: filepath.Join(c.Path, chartFile)}.Errorf(
			"the chart depends on %s, which its charts directory lacks; run `helm dependency build %s`", missing[1], c.Path)
	}
	at := source.Position{File: c.Path}
	if place := templatePlace.FindStringSubmatch(cause); place != nil {
		at.File = c.file(place[1])
		at.Line, _ = strconv.Atoi(place[2]) // Zero stands for none.
		at.Column, _ = strconv.Atoi(place[3])
	}
	return at.Errorf("helm: %s", cause)
}
