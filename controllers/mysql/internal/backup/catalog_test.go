package backup

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
)

func hour(n float64) time.Time {
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Hour)))
}

// broken has no log between 3 and 5, and has lost the backup of 0.
var broken = catalog{
	{Format: format, Time: hour(1), Follows: hour(0)}, {Format: format, Time: hour(2), Follows: hour(1)},
	{Format: format, Time: hour(3), Follows: hour(2)}, {Format: format, Time: hour(5)},
}

func TestARouteBeginsAtASnapshotThatHoldsNothingLater(t *testing.T) {
	for at, want := range map[time.Time][2]float64{{}: {5, 5}, hour(1): {1, 1}, hour(1.5): {1, 2}, hour(2): {2, 2}, hour(2.999): {2, 3}, hour(5): {5, 5}} {
		if way, err := broken.routeTo(at); err != nil || !way.Snapshot.Time.Equal(hour(want[0])) || !way.Log.Time.Equal(hour(want[1])) {
			t.Errorf("%s: got %+v and %v", at, way, err)
		}
	}
}

func TestATimeThatNoLogCoversIsRefusedWithThoseThatAre(t *testing.T) {
	for _, at := range []float64{0.5, 4, 5.001} {
		_, err := broken.routeTo(hour(at))
		if !errors.Is(err, ErrHopeless) || !strings.HasSuffix(err.Error(), "they cover 2026-01-01T01:00:00Z to 2026-01-01T03:00:00Z, 2026-01-01T05:00:00Z") {
			t.Errorf("hour %v: got %v", at, err)
		}
	}
}

func TestPruningSparesTheNewestAndWhatIsNotABackup(t *testing.T) {
	eachStore(t, func(g *WithT, s store) {
		ctx := t.Context()
		for _, name := range []string{manifest{Time: hour(1.5)}.file(snapshotFile), manifest{Time: hour(6)}.file(snapshotFile), "notes/backup.json"} {
			g.Expect(s.put(ctx, name, strings.NewReader("unfinished"))).To(Succeed())
		}
		for _, m := range broken {
			g.Expect(m.store(ctx, s)).To(Succeed())
		}
		all, err := readCatalog(ctx, s)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(all).To(HaveLen(len(broken)))
		g.Expect(all.prune(ctx, s, 2)).To(HaveLen(2))
		g.Expect(s.list(ctx)).To(Equal([]string{
			"20260101T030000.000000Z/backup.json", "20260101T050000.000000Z/backup.json", "20260101T060000.000000Z/snapshot.tar.zst", "notes/backup.json",
		}))
	})
}

func TestABackupThatIsSweptBeforeItsManifestIsWithdrawn(t *testing.T) {
	eachStore(t, func(g *WithT, s store) {
		ctx, whole, late := t.Context(), broken[0], broken[1]
		for _, name := range []string{whole.file(logFile), whole.file(snapshotFile), late.file(logFile), late.file(snapshotFile)} {
			g.Expect(s.put(ctx, name, strings.NewReader("data"))).To(Succeed())
		}
		g.Expect(whole.store(ctx, s)).To(Succeed())
		g.Expect(sweep(ctx, s)).To(Succeed())
		g.Expect(late.store(ctx, s)).To(Succeed())
		g.Expect(whole.confirm(ctx, s)).To(Succeed())
		g.Expect(late.confirm(ctx, s)).To(MatchError(ContainSubstring("another backup")))
		g.Expect(s.list(ctx)).To(Equal([]string{whole.file(manifestFile), whole.file(logFile), whole.file(snapshotFile)}))
	})
}

func TestAManifestOfTheFirstFormatIsReadAndALaterOneRefused(t *testing.T) {
	const (
		name = "20260101T020000.000000Z/backup.json"
		set  = "00000000-0000-0000-0000-000000000001:1-9"
		text = `{"format": 1, "time": "2026-01-01T02:00:00Z", "executed": "` + set + `", "held": "` + set + `", "follows": "2026-01-01T01:00:00Z"}`
	)
	g, s := NewWithT(t), directory(t.TempDir())
	executed, err := gtid.Parse(set)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.put(t.Context(), name, strings.NewReader(text))).To(Succeed())
	g.Expect(readCatalog(t.Context(), s)).To(Equal(catalog{{Format: 1, Time: hour(2), Executed: executed, Held: executed, Follows: hour(1)}}))

	g.Expect(s.put(t.Context(), name, strings.NewReader(`{"format": 2}`))).To(Succeed())
	_, err = readCatalog(t.Context(), s)
	g.Expect(err).To(MatchError(ContainSubstring(name + ": it has the format 2")))
}
