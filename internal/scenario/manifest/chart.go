package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

const (
	chartFile = "Chart.yaml"
	// HookAnnotation lists the events at which Helm creates an object.
	HookAnnotation = "helm.sh/hook"
)

// Chart is a Helm chart with its values. Only Path is needed.
type Chart struct {
	// Path is a directory or a packaged chart.
	Path string
	// Release defaults to the chart's name, and Namespace to RELEASE-system.
	Release, Namespace string
	// Values are files, of which later ones win. Set wins over all, and has keys as Helm's --set does.
	Values []string
	Set    map[string]any
	// APIVersions are those that the cluster has beside Kubernetes' own and the chart's, as GROUP/VERSION[/KIND].
	APIVersions []string
	Tools       tools.Options `json:"-"`
}

var packagedChart = regexp.MustCompile(`(-v?\d+\.\d+\.\d+.*)?\.(tgz|tar\.gz)$`)

// IsChart reports whether a path is a chart's directory or archive.
func IsChart(path string) bool {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return packagedChart.MatchString(path)
	}
	_, err := os.Stat(filepath.Join(path, chartFile))
	return err == nil && !Kustomizes(path)
}

var notInReleases = regexp.MustCompile(`[^a-z0-9]+`)

// ReleaseName gives Release, or its default.
func (c Chart) ReleaseName() string {
	if c.Release != "" {
		return c.Release
	}
	name := cmp.Or(readChartFile(c.Path).Name, packagedChart.ReplaceAllString(filepath.Base(c.Path), ""))
	return cmp.Or(strings.Trim(notInReleases.ReplaceAllString(strings.ToLower(name), "-"), "-"), "release")
}

// ReleaseNamespace gives Namespace, or its default.
func (c Chart) ReleaseNamespace() string {
	return cmp.Or(c.Namespace, strings.ReplaceAll(c.ReleaseName(), ".", "-")+"-system")
}

// renderings holds the function that gives each. A chart that makes up passwords or
// certificates must give the same ones to all who ask, for as long as its files stay the same.
var renderings sync.Map

// Render returns what `helm install` would create, each object with a namespace. They are shared, and must not be changed.
func (c Chart) Render() ([]Object, error) {
	objects, err := c.RenderAll()
	objects = slices.DeleteFunc(objects, func(o Object) bool {
		return o.HasHooks() && !o.IsHook("pre-install") && !o.IsHook("post-install")
	})
	if err == nil && len(objects) == 0 {
		err = source.Position{File: c.Path}.Errorf("with these values, the chart renders no objects")
	}
	return objects, err
}

// RenderAll is Render with the hooks of every event.
func (c Chart) RenderAll() ([]Object, error) {
	c.Release, c.Namespace = c.ReleaseName(), c.ReleaseNamespace()
	render, _ := renderings.LoadOrStore(c.fingerprint(), sync.OnceValues(c.render))
	objects, err := render.(func() ([]Object, error))()
	return slices.Clone(objects), err
}

// HasHooks reports whether Helm creates the object only at some events, and not as a part of the release.
func (o Object) HasHooks() bool { return o.GetAnnotations()[HookAnnotation] != "" }

// IsHook reports whether Helm creates the object at an event, such as post-install.
func (o Object) IsHook(event string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(o.GetAnnotations()[HookAnnotation], " ", ""), ","), event)
}

// fingerprint changes with the chart's settings and files. What cannot be read is for Helm to report.
func (c Chart) fingerprint() string {
	hash := sha256.New()
	for _, root := range append(chartTrees(c.Path), c.Values...) {
		_ = filepath.WalkDir(yamlfile.Physical(root), func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() && entry.Name() == ".git" {
				return fs.SkipDir
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	c.Path, c.Values = "", nil
	_ = json.NewEncoder(hash).Encode(c) // Set holds JSON values.
	return string(hash.Sum(nil)) + c.Tools.Kubernetes
}

func (c Chart) render() (objects []Object, err error) {
	h, err := startHelm(context.Background(), c.Tools)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.remove()) }()
	args, err := c.Arguments(h.dir)
	if err != nil {
		return nil, err
	}
	versions := slices.Concat(builtInAPIVersions(), c.APIVersions)
	// Helm installs crds/ before it asks what the cluster has.
	if c.mayHaveCRDs() {
		crds, err := c.objectsFrom(h, "show", "crds", args[0])
		if err != nil {
			return nil, err
		}
		versions = append(versions, APIVersions(crds)...)
	}
	return c.objectsFrom(h, slices.Concat([]string{"template", c.Release}, args, []string{
		"--namespace", c.Namespace, "--include-crds", "--api-versions", strings.Join(versions, ","),
		"--kube-version", cmp.Or(c.Tools.Kubernetes, tools.DefaultKubernetes),
	})...)
}

func (c Chart) mayHaveCRDs() bool {
	return slices.ContainsFunc([]string{"crds", "charts"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(c.Path, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// builtInAPIVersions has the kinds. By itself, `helm template` knows only their groups and versions.
var builtInAPIVersions = sync.OnceValue(func() []string {
	versions := []string{"apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		isObject := scheme.Scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if isObject && strings.Trim(gvk.Version, "0123456789") == "v" {
			versions = append(versions, gvk.GroupVersion().String()+"/"+gvk.Kind)
		}
	}
	return versions
})

var sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)

// objectsFrom reads Helm's output as Helm itself does: by YAML 1.1, and with the last of two equal keys.
func (c Chart) objectsFrom(h *helm, args ...string) ([]Object, error) {
	output, err := h.output(args...)
	if err != nil {
		return nil, c.Explain(err.Error())
	}
	var objects []Object
	at := source.Position{File: c.Path}
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(output))); ; {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if comment := sourceComment.FindSubmatch(text); comment != nil {
			at = source.Position{File: c.file(string(comment[1]))}
		}
		var content map[string]any
		if err = cmp.Or(err, utilyaml.Unmarshal(text, &content)); err != nil {
			return nil, at.Errorf("in what Helm rendered: %w", err)
		}
		if len(content) == 0 {
			continue
		}
		document, err := yamlfile.From(content, at)
		if err != nil {
			return nil, err
		}
		found, err := Decode(document)
		if err != nil {
			return nil, err
		}
		for _, object := range found {
			if !object.IsCRD() {
				object.SetNamespace(cmp.Or(object.GetNamespace(), c.Namespace))
			}
		}
		objects = append(objects, found...)
	}
}

// file gives the path of what Helm calls CHART/templates/NAME.
func (c Chart) file(name string) string {
	_, below, _ := strings.Cut(strings.TrimSpace(name), "/")
	return filepath.Join(c.Path, below)
}
