package apiproxy

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/scenario"
)

// LoseReply forwards a request, and answers with a timeout whatever came of it.
const LoseReply = scenario.FaultLoseReply

func loseReply(_ *Armed, _ *call, proceed responder) (*http.Response, error) {
	response, err := proceed()
	if err != nil {
		return nil, err
	}
	// The command of an exec starts only once the client has the first answer.
	if session, upgraded := response.Body.(io.ReadWriteCloser); upgraded && response.StatusCode == http.StatusSwitchingProtocols {
		response.Body = &mutedSession{ReadWriteCloser: session, spdy: strings.HasPrefix(strings.ToUpper(response.Header.Get("Upgrade")), "SPDY/")}
		return response, nil
	}
	response.Body.Close()
	return refusal(apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0)), nil
}

// commandGrace is how long a command that has begun to answer is left to finish.
const commandGrace = time.Second

// mutedSession is an upgraded connection that breaks off before the client has any output.
type mutedSession struct {
	io.ReadWriteCloser
	// spdy lets control frames through, without which the client opens no stream.
	spdy bool
	// unread is what is left of such a frame.
	unread io.Reader
}

func (m *mutedSession) Read(into []byte) (int, error) {
	if m.unread != nil {
		if n, _ := m.unread.Read(into); n > 0 {
			return n, nil
		}
	}
	const control, lengthBits = 0x80, 1<<24 - 1
	header := make([]byte, 8)
	if !m.spdy {
		header = header[:1]
	}
	if _, err := io.ReadFull(m.ReadWriteCloser, header); err != nil {
		return 0, err
	}
	if m.spdy && header[0]&control != 0 {
		m.unread = io.MultiReader(bytes.NewReader(header), io.LimitReader(m.ReadWriteCloser, int64(binary.BigEndian.Uint32(header[4:])&lengthBits)))
		return m.unread.Read(into)
	}
	defer time.AfterFunc(commandGrace, func() { m.Close() }).Stop()
	_, _ = io.Copy(io.Discard, m.ReadWriteCloser) // It ends either way.
	return 0, io.ErrUnexpectedEOF
}
