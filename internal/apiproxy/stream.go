package apiproxy

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// maxFrame is client-go's limit on one watch event.
const maxFrame = 16 << 20

// event is one event of a watch.
type event struct {
	kind watch.EventType
	// object is the event's object, encoded.
	object []byte
	meta   objectMeta
	// frame is the whole event, as it is sent.
	frame []byte
}

// isChange is false for bookmarks and errors.
func (e *event) isChange() bool { return e.kind != watch.Bookmark && e.kind != watch.Error }

func (e *event) revision() int64 {
	revision, _ := strconv.ParseInt(e.meta.ResourceVersion, 10, 64)
	return revision
}

// stream reads the events of a watch, and writes events in the same encoding.
type stream interface {
	next() (*event, error)
	frame(kind watch.EventType, object []byte) ([]byte, error)
	status(*apierrors.StatusError) ([]byte, error)
}

func newStream(contentType string, body io.Reader) stream {
	if strings.HasPrefix(contentType, runtime.ContentTypeProtobuf) {
		return protobufStream{body}
	}
	return jsonStream{json.NewDecoder(body)}
}

func newEvent(decoded *metav1.WatchEvent, frame []byte) (e *event, err error) {
	e = &event{kind: watch.EventType(decoded.Type), object: decoded.Object.Raw, frame: frame}
	if e.isChange() {
		if e.meta, err = decodeMeta(e.object); err != nil {
			return nil, fmt.Errorf("decode the object of a watch event: %w", err)
		}
	}
	return e, nil
}

// jsonStream has one event on each line.
type jsonStream struct{ decoder *json.Decoder }

func (s jsonStream) next() (*event, error) {
	var frame json.RawMessage
	if err := s.decoder.Decode(&frame); err != nil {
		return nil, err
	}
	var decoded metav1.WatchEvent
	if err := json.Unmarshal(frame, &decoded); err != nil {
		return nil, fmt.Errorf("decode a watch event: %w", err)
	}
	return newEvent(&decoded, append(frame, '\n'))
}

func (jsonStream) frame(kind watch.EventType, object []byte) ([]byte, error) {
	frame, err := json.Marshal(metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: object}})
	return append(frame, '\n'), err
}

func (jsonStream) status(err *apierrors.StatusError) ([]byte, error) { return statusJSON(err), nil }

// protobufStream puts its length before each event. The event has no envelope; its object has.
type protobufStream struct{ body io.Reader }

func (s protobufStream) next() (*event, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(s.body, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxFrame {
		return nil, fmt.Errorf("a watch event claims to have %d bytes", size)
	}
	frame := append(prefix[:], make([]byte, size)...)
	if _, err := io.ReadFull(s.body, frame[len(prefix):]); err != nil {
		return nil, err
	}
	var decoded metav1.WatchEvent
	if err := decoded.Unmarshal(frame[len(prefix):]); err != nil {
		return nil, fmt.Errorf("decode a watch event: %w", err)
	}
	return newEvent(&decoded, frame)
}

func (protobufStream) frame(kind watch.EventType, object []byte) ([]byte, error) {
	encoded, err := (&metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: object}}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(encoded))), encoded...), err
}

func (protobufStream) status(status *apierrors.StatusError) ([]byte, error) {
	raw, err := statusOf(status).Marshal()
	if err != nil {
		return nil, err
	}
	return sealEnvelope(&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "Status"}, Raw: raw})
}
