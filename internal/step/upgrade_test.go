package step

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
)

type idlePlane struct{}

func (idlePlane) Sync(context.Context) (int64, error)  { return 0, nil }
func (idlePlane) Flush(context.Context) (int64, error) { return 0, nil }

func TestTheTimeOfAnUpgradeDoesNotCountAgainstAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		env := NewEnv(Options{Plane: idlePlane{}, History: &history.Log{}, Replace: func(context.Context, string) (*launcher.Launcher, error) {
			time.Sleep(3 * time.Second)
			return nil, nil
		}})
		time.AfterFunc(time.Second, func() { _ = env.replace(t.Context(), "next") })
		began := time.Now()
		err := env.Objects.follow(t.Context(), env.Objects.view, 10*time.Second, nil)
		if waited := time.Since(began); !errors.Is(err, errExpired) || waited != 13*time.Second {
			t.Errorf("got %v after %s", err, waited)
		}
	})
}
