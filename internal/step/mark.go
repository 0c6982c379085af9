package step

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// point is a place in the history, as `mark` names it.
type point struct {
	revision int64
	seq      int
	at       time.Time
}

func runMark(_ context.Context, env *Env, s *Step, mark *scenario.Mark) error {
	env.Objects.marks[mark.Name] = point{revision: s.revision, seq: env.Objects.view.next, at: time.Now()}
	env.Objects.history.Append(history.Entry{Mark: &history.Mark{Name: mark.Name, Revision: s.revision}})
	return nil
}

// since gives a mark's point, or the run's start for no name.
func (o *Objects) since(name string) (point, error) {
	if name == "" {
		return o.origin, nil
	}
	marked, known := o.marks[name]
	if !known {
		return point{}, invalidf("no earlier step is `mark: %s`", name)
	}
	return marked, nil
}

// MarkOrigin sets the point that `since` means by default.
func (o *Objects) MarkOrigin(ctx context.Context) error {
	revision, err := o.CatchUp(ctx)
	o.origin = point{revision: revision, seq: o.view.next, at: time.Now()}
	return err
}
