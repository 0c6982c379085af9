package kubeletapi

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestASessionIsGivenUpOnlyOnceItHasOutlivedItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		never, began := make(chan struct{}), time.Now()
		defer close(never)
		unlessStranded(ctx, func() { <-never })
		if took := time.Since(began); took != time.Hour+strandedAfter {
			t.Errorf("it took %s", took)
		}
	})
}
