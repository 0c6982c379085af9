package step

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// notYet is a reason to try a statement again: the server is not up, or the rows are not as wanted.
type notYet struct{ error }

func (n notYet) Unwrap() error { return n.error }

func runSQL(ctx context.Context, env *Env, s *Step, action *scenario.SQL) error {
	within := env.Objects.within(action.Within)
	var last error
	var pods []*check.Object
	// A statement without `cel` runs once on each pod, however often the others are tried.
	done := map[string]bool{}
	err := poll(ctx, within, func(ctx context.Context) (_ bool, err error) {
		if pods, err = sqlOnEach(ctx, env, s, action, done); !errors.As(err, &notYet{}) {
			return err == nil, err
		}
		// A socket's deadline may strike just before the context's, and says nothing of the database either.
		if deadline, has := ctx.Deadline(); last == nil || ctx.Err() == nil && (!has || time.Now().Before(deadline)) {
			last = err
		}
		return false, nil
	})
	var missing *expr.EvalError
	var nothing *nothingChosen
	switch {
	case err == nil:
		return env.Objects.bind(action.Binding, pods)
	case !errors.Is(err, errExpired):
		return err
	case last == nil:
		return violated(fmt.Sprintf("the statement did not end within %s", within))
	case errors.As(last, &missing), errors.As(last, &nothing):
		return last
	}
	return violated(fmt.Sprintf("not met within %s", within), last.Error())
}

func sqlOnEach(ctx context.Context, env *Env, s *Step, action *scenario.SQL, done map[string]bool) ([]*check.Object, error) {
	if _, err := env.Objects.CatchUp(ctx); err != nil {
		return nil, err
	}
	pods, err := env.Parties.pods(action.Ref)
	if nothing := new(nothingChosen); errors.As(err, &nothing) {
		return nil, notYet{err}
	}
	for _, pod := range pods {
		if !done[pod.Name] {
			if err := sqlOn(ctx, env, s, action, pod); err != nil {
				return nil, err
			}
			done[pod.Name] = action.CEL == nil
		}
	}
	return pods, err
}

func sqlOn(ctx context.Context, env *Env, s *Step, action *scenario.SQL, pod *check.Object) error {
	db, session, err := env.Databases.connect(ctx, pod, action)
	if err != nil {
		return err
	}
	if action.Background {
		return sqlInBackground(ctx, env, s, action, db, session)
	}
	defer session.Close()
	rows, err := session.Query(ctx, action.Query)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case action.CEL == nil || action.Rejected != nil:
		return judgeRejection("on "+pod.String()+" the statement", err, action.Rejected)
	case db.IsSyntaxError(err):
		return invalidf("%w", err)
	case err != nil:
		return notYet{fmt.Errorf("%s: %w", pod.Key, err)}
	}
	holds, err := action.CEL.Holds(env.Objects.scope().With("rows", rows))
	var missing *expr.EvalError
	switch {
	case errors.As(err, &missing) && len(rows) > 0:
		return notYet{fmt.Errorf("%s: %s has no value: %w; rows: %s", pod.Key, action.CEL, err, firstRows(rows))}
	case err != nil && missing == nil:
		return invalidf("%w", err)
	case !holds:
		return notYet{fmt.Errorf("%s: want %s; rows: %s", pod.Key, action.CEL, firstRows(rows))}
	}
	return nil
}

// sqlInBackground returns once the server is running the statement. One that
// has not ended with the run is neither accepted nor rejected, and is not judged.
func sqlInBackground(ctx context.Context, env *Env, s *Step, action *scenario.SQL, db database.Database, session database.Session) error {
	id, err := session.ID(ctx)
	if err != nil {
		session.Close()
		return notYet{err}
	}
	ended := make(chan struct{})
	inBackground(env.Owner, s, func() error {
		defer session.Close()
		_, err := session.Query(env.Owner.Context(), action.Query)
		close(ended)
		// Being cut off is what a background statement is there for.
		if env.Owner.Context().Err() != nil || action.Rejected == nil && db.IsCutOff(err) {
			return nil
		}
		return judgeRejection("the statement", err, action.Rejected)
	})
	return poll(ctx, env.Objects.within(action.Within), func(ctx context.Context) (bool, error) {
		running, err := session.IsRunning(ctx, id)
		select {
		case <-ended:
			return true, nil
		default:
			return running, err
		}
	})
}

func firstRows(rows []map[string]any) string {
	const most = 5
	if len(rows) > most {
		return fmt.Sprintf("%s and %d more", expr.Text(rows[:most]), len(rows)-most)
	}
	return expr.Text(rows)
}
