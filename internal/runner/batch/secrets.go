package batch

import (
	"slices"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// secrets redacts what is shown of a run that is still under way.
type secrets struct {
	redactor *redact.Redactor
	seen     int
}

// hide goes through the whole history again only if a Secret has changed.
func (s *secrets) hide(entries []history.Entry, text string) string {
	isSecret := func(e history.Entry) bool { return e.Change != nil && e.Change.Kind == "Secret" }
	if s.redactor == nil || slices.ContainsFunc(entries[s.seen:], isSecret) {
		s.redactor = redact.For(entries)
	}
	s.seen = len(entries)
	return s.redactor.String(text)
}
