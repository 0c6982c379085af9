package step

import (
	"errors"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Locate gives an error the place and the summary of the step that it came
// from, unless it has a place of its own.
func Locate(err error, at source.Position, summary string) error {
	var violation *check.Violation
	var inconclusive *check.Inconclusive
	var invalid *source.Error
	var unknown *kinds.UnknownError
	switch {
	case errors.As(err, &violation):
		if violation.Position.File == "" {
			return &check.Violation{Position: at, Message: summary + ": " + violation.Message, Details: violation.Details, Seq: violation.Seq}
		}
	case errors.As(err, &inconclusive):
		if inconclusive.Position.File == "" {
			return &check.Inconclusive{Position: at, Message: summary + ": " + inconclusive.Message, Details: inconclusive.Details}
		}
	case errors.As(err, &invalid):
		if invalid.Position.File == "" {
			return at.Errorf("%s: %w", summary, invalid.Cause)
		}
	case errors.As(err, &unknown):
		return at.Errorf("%s: %w", summary, err)
	default:
		return &check.Inconclusive{Position: at, Message: summary + ": " + err.Error()}
	}
	return err
}

// violated fails the step that is running.
func violated(message string, details ...string) error {
	return &check.Violation{Message: message, Details: details}
}

// invalidf reports a mistake in the step that is running.
func invalidf(format string, args ...any) error {
	return source.Position{}.Errorf(format, args...)
}
