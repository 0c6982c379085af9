package manifest_test

import (
	"os"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// What plain manifests may hold, and each message about them, is tested through package scenario.

func TestAKustomizationIsBuiltAgainOnceAFileOfItChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("kustomization.yaml", "\ufeffnamePrefix: test-\r\nresources: [pod.yaml]\r\n")
	for _, name := range []string{"a", "a", "b"} {
		write("pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: "+name+"}}")
		objects, err := manifest.Read(".")
		if err != nil || len(objects) != 1 || objects[0].GetName() != "test-"+name {
			t.Fatalf("want test-%s, got %v, %v", name, objects, err)
		}
		objects[0].SetName("changed-by-the-caller")
	}
}
