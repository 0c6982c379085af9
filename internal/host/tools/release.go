package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	projectSite = "https://dl.k8s.io"
	// stallLimit is how long a download may go without a byte.
	stallLimit      = 30 * time.Second
	maxProgramBytes = 1 << 30
	maxWordBytes    = 4 << 10
)

func releaseSite() string {
	return strings.TrimSuffix(cmp.Or(os.Getenv(mirrorVariable), projectSite), "/")
}

// downloadRelease fills a prefix from the Kubernetes project's release downloads.
func (o Options) downloadRelease(ctx context.Context, prefix, version string) error {
	tag := "v" + version
	if strings.Count(version, ".") == 1 {
		var err error
		if tag, err = fetchWord(ctx, releaseSite()+"/release/stable-"+version+".txt"); err != nil {
			return err
		}
		if !askedVersion.MatchString(tag) {
			return fmt.Errorf("the latest release of %s is given as %q", version, tag)
		}
	}
	for _, program := range kubernetes.programs {
		o.progress("downloading %s %s", program, tag)
		url := strings.Join([]string{releaseSite(), "release", tag, "bin", here.os, here.arch, string(program)}, "/")
		if err := downloadProgram(ctx, url, program.under(prefix)); err != nil {
			return err
		}
	}
	return nil
}

// downloadProgram makes the file executable only once its checksum is seen to be right.
func downloadProgram(ctx context.Context, url, path string) error {
	want, err := fetchWord(ctx, url+".sha256")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(fetch(ctx, url, io.MultiWriter(file, hash), maxProgramBytes), file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s has the checksum %s, but %s is published", url, got, want)
	}
	return os.Chmod(path, 0o755)
}

// fetchWord returns the first word of a small text file.
func fetchWord(ctx context.Context, url string) (string, error) {
	var text bytes.Buffer
	if err := fetch(ctx, url, &text, maxWordBytes); err != nil {
		return "", err
	}
	words := strings.Fields(text.String())
	if len(words) == 0 {
		return "", fmt.Errorf("%s is empty", url)
	}
	return words[0], nil
}

func fetch(ctx context.Context, url string, into io.Writer, limit int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing arrived for %s", stallLimit)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: %s", url, response.Status)
	}
	n, err := io.Copy(io.MultiWriter(into, postponer{stall}), io.LimitReader(response.Body, limit+1))
	if err != nil {
		return fmt.Errorf("get %s: %w", url, err)
	}
	if n > limit {
		return fmt.Errorf("get %s: longer than %d bytes", url, limit)
	}
	return nil
}

// postponer puts off a download's stall timer with every write.
type postponer struct{ timer *time.Timer }

func (p postponer) Write(b []byte) (int, error) {
	p.timer.Reset(stallLimit)
	return len(b), nil
}
