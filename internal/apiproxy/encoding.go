package apiproxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// The proxy knows no kind's schema. It relies on what all kinds share: in
// protobuf, an object's metadata is its field 1 and a list's items are field 2.
const protobufItems protowire.Number = 2

// protobufMagic begins the envelope of an object in protobuf.
var protobufMagic = []byte("k8s\x00")

// objectMeta is as much of an object as the proxy looks at.
type objectMeta struct {
	Name            string            `json:"name"`
	GenerateName    string            `json:"generateName"`
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels"`
}

// jsonObject is any object, in JSON.
type jsonObject struct {
	Kind     string     `json:"kind"`
	Metadata objectMeta `json:"metadata"`
}

// tableRow is a row of a Table.
type tableRow struct {
	Object jsonObject `json:"object"`
}

// openEnvelope returns nil if the body is not protobuf.
func openEnvelope(body []byte) (*runtime.Unknown, error) {
	encoded, ok := bytes.CutPrefix(body, protobufMagic)
	if !ok {
		return nil, nil
	}
	envelope := &runtime.Unknown{}
	return envelope, envelope.Unmarshal(encoded)
}

func sealEnvelope(envelope *runtime.Unknown) ([]byte, error) {
	encoded, err := envelope.Marshal()
	return append(bytes.Clone(protobufMagic), encoded...), err
}

// decodeMeta reads the metadata of an object in JSON, YAML or protobuf. That of
// a Table of one row is the row's. A Status has none.
func decodeMeta(body []byte) (objectMeta, error) {
	envelope, err := openEnvelope(body)
	switch {
	case err != nil:
		return objectMeta{}, err
	case envelope != nil && (envelope.Kind == "Status" || strings.HasSuffix(envelope.Kind, "List")):
		return objectMeta{}, nil
	case envelope != nil:
		return protobufMeta(envelope.Raw)
	}
	if body, err = yaml.ToJSON(body); err != nil {
		return objectMeta{}, err
	}
	var object jsonObject
	if err := utiljson.Unmarshal(body, &object); err != nil {
		return objectMeta{}, err
	}
	if object.Kind == "Table" && object.Metadata.Name == "" {
		var table struct {
			Rows []tableRow `json:"rows"`
		}
		if utiljson.Unmarshal(body, &table) == nil && len(table.Rows) == 1 {
			return table.Rows[0].Object.Metadata, nil
		}
	}
	return object.Metadata, nil
}

func protobufMeta(raw []byte) (objectMeta, error) {
	var object metav1.PartialObjectMetadata
	if err := object.Unmarshal(raw); err != nil {
		return objectMeta{}, err
	}
	return objectMeta{Name: object.Name, GenerateName: object.GenerateName, ResourceVersion: object.ResourceVersion, Labels: object.Labels}, nil
}

// decodeMessage fills one of the API's own messages from JSON or protobuf, as far as it can be read.
func decodeMessage(body []byte, into interface{ Unmarshal([]byte) error }) {
	if envelope, err := openEnvelope(body); envelope != nil && err == nil {
		_ = into.Unmarshal(envelope.Raw)
		return
	}
	_ = utiljson.Unmarshal(body, into)
}

func isDryRunDelete(body []byte) bool {
	var options metav1.DeleteOptions
	decodeMessage(body, &options)
	return len(options.DryRun) > 0
}

func statusMessage(body []byte) string {
	var status metav1.Status
	decodeMessage(body, &status)
	return status.Message
}

// filterList drops objects from a list or a Table, and leaves the rest as it is.
func filterList(body []byte, drop func(objectMeta) bool) ([]byte, error) {
	envelope, err := openEnvelope(body)
	if err != nil {
		return nil, err
	}
	if envelope == nil {
		return filterJSONList(body, drop)
	}
	var kept []byte
	for rest := envelope.Raw; len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		field := rest[:size]
		rest = rest[size:]
		if number == protobufItems && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(field)
			item, _ := protowire.ConsumeBytes(field[tagSize:])
			meta, err := protobufMeta(item)
			if err != nil {
				return nil, err
			}
			if drop(meta) {
				continue
			}
		}
		kept = append(kept, field...)
	}
	envelope.Raw = kept
	return sealEnvelope(envelope)
}

func filterJSONList(body []byte, drop func(objectMeta) bool) ([]byte, error) {
	body, err := yaml.ToJSON(body) // To a client that asked for YAML, JSON is YAML.
	if err != nil {
		return nil, err
	}
	var list map[string]json.RawMessage
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	field := "items"
	if _, isTable := list["rows"]; isTable {
		field = "rows"
	}
	if _, ok := list[field]; !ok {
		return body, nil
	}
	var items []json.RawMessage
	if err := json.Unmarshal(list[field], &items); err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	kept := make([]json.RawMessage, 0, len(items))
	for _, item := range items {
		var row tableRow
		if field == "rows" {
			err = utiljson.Unmarshal(item, &row)
		} else {
			err = utiljson.Unmarshal(item, &row.Object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		if !drop(row.Object.Metadata) {
			kept = append(kept, item)
		}
	}
	if list[field], err = json.Marshal(kept); err != nil {
		return nil, err
	}
	return json.Marshal(list)
}
