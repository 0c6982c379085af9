package redact

import (
	"encoding/json"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// lastApplied holds a copy of the manifest that kubectl applied, values included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// secret replaces every value of a stored Secret, however short.
func (r *Redactor) secret(object json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return json.RawMessage("{}")
	}
	if raw, ok := fields["data"]; ok {
		var data map[string][]byte
		// A value that does not decode is left empty.
		_ = json.Unmarshal(raw, &data)
		tokens := make(map[string]string, len(data))
		for key, value := range data {
			tokens[key] = r.secrets.Token(string(value))
		}
		fields["data"] = encode(tokens)
	}
	var metadata map[string]json.RawMessage
	var annotations map[string]string
	if json.Unmarshal(fields["metadata"], &metadata) == nil &&
		json.Unmarshal(metadata["annotations"], &annotations) == nil && annotations[lastApplied] != "" {
		annotations[lastApplied] = secret.Blank
		metadata["annotations"] = encode(annotations)
		fields["metadata"] = encode(metadata)
	}
	return encode(fields)
}

// encode takes only what cannot fail to encode.
func encode[T string | map[string]string | map[string]json.RawMessage](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// json redacts the strings of a document. It works on string literals alone, so
// the document stays valid whatever the values look like, and keeps its order.
func (r *Redactor) json(document json.RawMessage) json.RawMessage {
	text := string(document)
	var out []byte
	done := 0
	for start := 0; start < len(text); start++ {
		if text[start] != '"' {
			continue
		}
		end, escaped := start+1, false
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				escaped = true
				end++
			}
		}
		if end >= len(text) {
			break
		}
		value := text[start+1 : end]
		if escaped {
			value = unescape(document[start : end+1])
		}
		redact := r.String
		if strings.HasPrefix(strings.TrimLeft(text[end+1:], " \t\r\n"), ":") {
			redact = r.key
		}
		if redacted := redact(value); redacted != value {
			out = append(append(out, text[done:start]...), encode(redacted)...)
			done = end + 1
		}
		start = end
	}
	if done == 0 {
		return document
	}
	return append(out, text[done:]...)
}

func unescape(literal []byte) string {
	var value string
	if json.Unmarshal(literal, &value) != nil {
		return string(literal)
	}
	return value
}

// key redacts a map's key, unless it is a plain word: a Secret that holds the
// value "status" or "password" must not rename the fields that are called so.
func (r *Redactor) key(key string) string {
	if secret.IsWord(strings.TrimPrefix(key, "f:")) { // As managedFields spell a field.
		return key
	}
	return r.String(key)
}
