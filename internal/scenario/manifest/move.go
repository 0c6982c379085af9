package manifest

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Mover rewrites objects that were written for one namespace, so that they work in another.
type Mover struct {
	from, to string
	// references match what can only mean the namespace, between two groups. mention matches its name as a word.
	references []*regexp.Regexp
	mention    *regexp.Regexp
}

// NewMover returns a Mover from one namespace to another.
func NewMover(from, to string) *Mover {
	const end = `($|[^\w-])`
	name := regexp.QuoteMeta(from)
	m := &Mover{from: from, to: to, mention: regexp.MustCompile(`(^|[^\w-])` + name + end)}
	for _, pattern := range []string{
		`([\w*]\.)` + name + `(\.svc\b)`,
		`(system:serviceaccounts?:)` + name + end,
		`((?i:namespace)["']?[ \t]*[:=][ \t]*["']?)` + name + `($|[^\w./-])`,
	} {
		m.references = append(m.references, regexp.MustCompile(pattern))
	}
	return m
}

// Move returns a copy in which the certain references are rewritten. doubtful says that the
// namespace's name is left in some text, where it may be a reference or may be something else.
func (m *Mover) Move(object Object) (moved Object, doubtful bool) {
	w := moving{Mover: m, encoded: object.Is("Secret")}
	moved = Object{&unstructured.Unstructured{Object: w.fields(object.Object, nil)}, object.Position}
	if moved.Is("Namespace") && moved.GetName() == m.from {
		moved.SetName(m.to)
	}
	return moved, w.doubtful
}

type moving struct {
	*Mover
	// encoded is set for a Secret, whose data is in base64.
	encoded  bool
	doubtful bool
}

func (w *moving) fields(fields map[string]any, path []string) map[string]any {
	out := make(map[string]any, len(fields))
	for key, value := range fields {
		// A variable's name says what its value is.
		if name, _ := fields["name"].(string); key == "value" && value == w.from && namesNamespace(name) {
			w.doubtful = w.doubtful || leavesOut.MatchString(name)
			value = w.to
		}
		out[key] = w.value(value, append(path, key))
	}
	return out
}

func (w *moving) value(value any, path []string) any {
	switch value := value.(type) {
	case map[string]any:
		return w.fields(value, path)
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			if flag, _ := value[max(i-1, 0)].(string); item == w.from && strings.HasPrefix(flag, "-") && namesNamespace(flag) {
				item, w.doubtful = w.to, w.doubtful || leavesOut.MatchString(flag)
			}
			out[i] = w.value(item, path)
		}
		return out
	case string:
		if w.encoded && path[0] == "data" {
			if plain, err := base64.StdEncoding.DecodeString(value); err == nil {
				return base64.StdEncoding.EncodeToString([]byte(w.text(string(plain), path)))
			}
		}
		return w.text(value, path)
	}
	return value
}

func (w *moving) text(text string, path []string) string {
	key := path[len(path)-1]
	if !strings.Contains(text, w.from) {
		return text
	}
	w.doubtful = w.doubtful || leavesOut.MatchString(key+" "+text) && w.mention.MatchString(text)
	switch {
	case text == w.from && namesNamespace(key):
		return w.to
	case strings.Contains(key, "/inject-ca-from") && strings.HasPrefix(text, w.from+"/"):
		return w.to + strings.TrimPrefix(text, w.from)
	case key == "dnsNames" && strings.HasSuffix(text, "."+w.from):
		return strings.TrimSuffix(text, w.from) + w.to
	}
	for _, reference := range w.references {
		text = reference.ReplaceAllString(text, "${1}"+w.to+"${2}")
	}
	isProgram := key == "command" && strings.HasPrefix(text, "/") && !strings.Contains(text, " ")
	w.doubtful = w.doubtful || !isProgram && mayRefer(path) && w.mention.MatchString(text)
	return text
}

// leavesOut matches a setting for what a controller keeps away from, which must not become the steps' namespace.
var leavesOut = regexp.MustCompile(`(?i)(exclu|exempt|ignor|skip|deny)[\w-]*namespace`)

func namesNamespace(key string) bool { return strings.HasSuffix(strings.ToLower(key), "namespace") }

// mayRefer is false of the fields that hold names, labels and the like. Many a project names those as it does its namespace.
func mayRefer(path []string) bool {
	key := path[len(path)-1]
	switch {
	case slices.Contains([]string{"data", "stringData"}, path[0]), slices.Contains(path, "namespaceSelector"):
		return true
	case key == "name", strings.HasSuffix(key, "Name"):
		return false
	}
	return !slices.ContainsFunc(path, func(key string) bool {
		return slices.Contains([]string{"apiVersion", "apiGroups", "resources", "metadata", "selector", "labelSelector", "podSelector", "image", "mountPath", "path", "organizations"}, key)
	})
}
