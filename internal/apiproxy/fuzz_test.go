package apiproxy

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

func sealed(f *testing.F, kind string, object interface{ Marshal() ([]byte, error) }) []byte {
	raw, err := object.Marshal()
	if err == nil {
		raw, err = sealEnvelope(&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: kind}, Raw: raw})
	}
	if err != nil {
		f.Fatal(err)
	}
	return raw
}

var sample = corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "7", Labels: map[string]string{"k": "v"}}}

// Whatever a request holds, describing it leaves its body as it was.
func FuzzRequest(f *testing.F) {
	f.Add("POST", "/api/v1/namespaces/n/configmaps?dryRun=All", sealed(f, "ConfigMap", &sample))
	f.Add("POST", "/apis/example.com/v1/namespaces/n/widgets", []byte(`{"kind": "Table", "rows": [{"object": null}]}`))
	f.Add("PATCH", "/api/v1/namespaces/n/status", []byte("metadata: &a {name: *a}"))
	f.Add("DELETE", "/api/v1/namespaces/n/pods?labelSelector=a", sealed(f, "DeleteOptions", &metav1.DeleteOptions{DryRun: []string{"All"}}))
	f.Add("GET", "/api/v1/watch/pods?sendInitialEvents&fieldSelector=metadata.name%3Da", []byte{})
	f.Fuzz(func(t *testing.T, method, target string, body []byte) {
		at, err := url.ParseRequestURI(target)
		if err != nil {
			t.Skip()
		}
		request := &http.Request{Method: method, URL: at, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body))}
		c, err := parseCall("party", request)
		if err != nil {
			t.Fatal(err)
		}
		if c != nil && c.Verb == "" {
			t.Errorf("%s %s has no verb", method, target)
		}
		if sent, err := io.ReadAll(request.Body); err != nil || !bytes.Equal(sent, body) {
			t.Errorf("the body %q is sent on as %q, %v", body, sent, err)
		}
	})
}

// The frames that a stream gives are its input, unchanged but for the space between JSON values.
func FuzzWatch(f *testing.F) {
	frame, _ := protobufStream{}.frame(watch.Added, sealed(f, "ConfigMap", &sample))
	f.Add(true, bytes.Repeat(frame, 2))
	f.Add(true, []byte{0xff, 0xff, 0xff, 0xff})
	f.Add(false, []byte(`{"type":"ADDED","object":{"metadata":{"name":"a","resourceVersion":"7"}}}`+"\n"+`{"type":"BOOKMARK","object":{}}`))
	f.Add(false, []byte(`{"type":"ERROR","object":{"kind":"Status"}} {"type":"MODIFIED","object":null} [`))
	f.Fuzz(func(t *testing.T, protobuf bool, input []byte) {
		contentType := runtime.ContentTypeJSON
		if protobuf {
			contentType = runtime.ContentTypeProtobuf + ";stream=watch"
		}
		events := newStream(contentType, bytes.NewReader(input))
		for rest := input; ; {
			e, err := events.next()
			if err != nil {
				return
			}
			frame := e.frame
			if !protobuf {
				frame, rest = bytes.TrimSuffix(frame, []byte("\n")), bytes.TrimLeft(rest, " \t\r\n")
			}
			var next bool
			if rest, next = bytes.CutPrefix(rest, frame); !next || len(frame) == 0 {
				t.Fatalf("the frame %q is not what comes next in %q", frame, input)
			}
		}
	})
}

// Filtering a list drops what it is asked to, and nothing else.
func FuzzList(f *testing.F) {
	f.Add(sealed(f, "ConfigMapList", &corev1.ConfigMapList{Items: []corev1.ConfigMap{sample, {}, sample}}))
	f.Add([]byte(`{"items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}], "metadata": {"continue": "x"}}`))
	f.Add([]byte(`{"kind": "Table", "rows": [{"object": {"metadata": {"name": "a"}}}, {}]}`))
	f.Add([]byte("items: null"))
	f.Fuzz(func(t *testing.T, list []byte) {
		var kept, found int
		filtered, err := filterList(list, func(meta objectMeta) bool {
			if meta.Name != "a" {
				kept++
			}
			return meta.Name == "a"
		})
		if err != nil {
			return
		}
		_, err = filterList(filtered, func(meta objectMeta) bool {
			if found++; meta.Name == "a" {
				t.Errorf("%q still holds a", filtered)
			}
			return false
		})
		if err != nil || found != kept {
			t.Errorf("%q holds %d objects, not %d: %v", filtered, found, kept, err)
		}
	})
}
