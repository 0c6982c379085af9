package manifest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

var (
	// building serialises builds: kustomize keeps its OpenAPI schema in a global.
	building sync.Mutex
	// builds holds the latest of each directory. A build is slow, prints its
	// warnings each time, and is asked for by every run.
	builds = map[string]*recording{}
)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Kustomizes reports whether a path is a kustomization file, or a directory that has one.
func Kustomizes(path string) bool {
	return isKustomization(path) || slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	})
}

// kustomize builds the directory of a kustomization file. Lines of the result
// are in no file, so all of it has the position of that one.
func kustomize(file string) ([]*yamlfile.Node, error) {
	at := source.Position{File: file}
	texts, err := build(filepath.Dir(file))
	if err != nil {
		return nil, at.Errorf("kustomize: %w", err)
	}
	var documents []*yamlfile.Node
	for _, text := range texts {
		found, err := yamlfile.Parse([]byte(text), source.Position{})
		if err != nil {
			return nil, at.Errorf("in what kustomize built: %w", err)
		}
		for _, n := range found {
			place(n, at)
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

func build(dir string) (texts []string, err error) {
	building.Lock()
	defer building.Unlock()
	// kustomize panics on some malformed resources and patches.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	// A relative path could be taken for the address of a repository.
	if dir, err = yamlfile.Abs(dir); err != nil {
		return nil, err
	}
	if earlier := builds[dir]; earlier != nil && earlier.succeeded && earlier.current() {
		return earlier.texts, nil
	}
	files := &recording{FileSystem: filesys.MakeFsOnDisk(), read: map[string][]byte{}}
	builds[dir] = files
	options := krusty.MakeDefaultOptions()
	// Many a Makefile passes this as a flag, which no kustomization can record.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		// Unlike the resource's own String, this keeps quotes and spelling.
		text, err := resource.RNode.String()
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	files.texts, files.succeeded = texts, true
	return texts, nil
}

// recording is the disk as one build saw it, and what came of that.
type recording struct {
	filesys.FileSystem
	// sought are the paths that it looked for, whether or not they were there.
	sought    []string
	read      map[string][]byte
	succeeded bool
	texts     []string
}

// CleanedAbs is what kustomize first calls for a directory.
func (r *recording) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	r.sought = append(r.sought, path)
	return r.FileSystem.CleanedAbs(path)
}

// ReadFile gives kustomize its kustomization files whatever their encoding.
// Other files it may embed in a ConfigMap, so their bytes stay as they are.
func (r *recording) ReadFile(path string) ([]byte, error) {
	r.sought = append(r.sought, path)
	data, err := r.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r.read[path] = bytes.Clone(data)
	if isKustomization(path) {
		return []byte(yamlfile.Decode(data)), nil
	}
	return data, nil
}

func (r *recording) current() bool {
	for path, then := range r.read {
		if now, err := r.FileSystem.ReadFile(path); err != nil || !bytes.Equal(then, now) {
			return false
		}
	}
	return true
}

func place(n *yamlfile.Node, at source.Position) {
	n.Position = at
	for _, child := range n.Items {
		place(child, at)
	}
	for _, f := range n.Fields {
		place(f.Key, at)
		place(f.Value, at)
	}
}
