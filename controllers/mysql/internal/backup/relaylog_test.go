package backup

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

const eventSize = 80

// event returns one of a type, with the given times where a GTID's event has them.
func event(kind byte, stamps ...uint64) []byte {
	e := make([]byte, eventSize)
	e[typeAt] = kind
	binary.LittleEndian.PutUint32(e[sizeAt:], eventSize)
	for i, stamp := range stamps {
		binary.LittleEndian.PutUint64(e[stampsAt+i*stampSize:], stamp)
	}
	return e
}

func logFiles(t *testing.T, contents ...[]byte) (paths []string) {
	dir := t.TempDir()
	for i, content := range contents {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))))
		NewWithT(t).Expect(os.WriteFile(paths[i], append([]byte(magic), content...), 0o600)).To(Succeed())
	}
	return paths
}

func TestALogEndsAfterTheLastCommitThatThePrimaryMadeByTheTime(t *testing.T) {
	const other = 2
	// The replica applied the second late, and the clock of the third's primary was behind.
	files := logFiles(t,
		slices.Concat(event(other), event(gtidEvent, 10), event(other, 99)),
		slices.Concat(event(gtidEvent, 90|stampFlag, 30), event(gtidEvent, 20), event(gtidEvent, 40)))
	for at, want := range map[int64]*mysqld.Place{
		9: {File: "a", Offset: 4 + eventSize}, 10: {File: "b", Offset: 4}, 19: {File: "b", Offset: 4},
		20: {File: "b", Offset: 4 + 2*eventSize}, 39: {File: "b", Offset: 4 + 2*eventSize}, 40: nil,
	} {
		NewWithT(t).Expect(findEnd(files, time.UnixMicro(at))).To(Equal(want), "at %d", at)
	}
}

func TestADamagedLogIsNamed(t *testing.T) {
	whole := event(gtidEvent, 1)
	for _, content := range [][]byte{whole[:10], whole[:stampsAt], whole[:eventSize-1], make([]byte, eventSize)} {
		_, err := findEnd(logFiles(t, content), time.Now())
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("read a: the event at 4 ")))
	}
}
