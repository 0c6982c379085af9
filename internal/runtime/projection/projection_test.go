package projection_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/runtime/projection"
)

func TestExpandFollowsTheKubelet(t *testing.T) {
	env := projection.Environment{"A": "1", "B": "$(A)"}
	for text, want := range map[string]string{
		"$(A)$(A)": "11", "$(B)": "$(A)", "$(C)": "$(C)", "$$(A)": "$(A)", "$$$(A)": "$1",
		"${A} $A": "${A} $A", "$(A": "$(A", "$": "$", "$(date) $(A)": "$(date) 1",
	} {
		if got := env.Expand(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAVolumeHasTheKeysThatItNamesOrSaysWhichIsMissing(t *testing.T) {
	g := NewWithT(t)
	sources := projection.Sources{
		Pod:    &corev1.Pod{},
		Secret: func(string) *corev1.Secret { return nil },
		ConfigMap: func(string) *corev1.ConfigMap {
			return &corev1.ConfigMap{Data: map[string]string{"text": "t"}, BinaryData: map[string][]byte{"bytes": {0}}}
		},
	}
	files := func(text string) (projection.Files, error) {
		var volume corev1.Volume
		g.Expect(yaml.UnmarshalStrict([]byte(text), &volume)).To(Succeed())
		return sources.Files(&volume)
	}
	g.Expect(files("configMap: {name: c}")).To(Equal(projection.Files{"text": {Content: "t", Mode: 0o644}, "bytes": {Content: "\x00", Mode: 0o644}}))
	g.Expect(files("configMap: {name: c, optional: true, items: [{key: text, path: a/b, mode: 0755}, {key: absent, path: x}]}")).
		To(Equal(projection.Files{"a/b": {Content: "t", Mode: 0o755}}))
	g.Expect(files("secret: {secretName: s, optional: true}")).To(Equal(projection.Files{}))
	g.Expect(files("emptyDir: {}")).To(BeNil())
	g.Expect(files("configMap: {name: c, items: [{key: absent, path: x}]}")).Error().To(MatchError("configmap references non-existent config key: absent"))
	g.Expect(files("projected: {sources: [{configMap: {name: c}}, {secret: {name: s}}]}")).Error().To(MatchError(`secret "s" not found`))
}

func TestPublishingAgainLeavesOnlyTheNewFiles(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(projection.Files{"old": {Content: "1"}, "deep/kept": {Content: "1"}}.Publish(dir, nil)).To(Succeed())
	g.Expect(projection.Files{"deep/kept": {Content: "2"}}.Publish(dir, nil)).To(Succeed())
	g.Expect(os.ReadFile(filepath.Join(dir, "deep/kept"))).To(BeEquivalentTo("2"))
	g.Expect(os.ReadDir(dir)).To(ConsistOf(HaveField("Name()", HavePrefix("..2")), HaveField("Name()", "..data"), HaveField("Name()", "deep")))
}
