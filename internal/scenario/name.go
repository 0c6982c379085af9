package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// matrixValue is a run's value of one key of the matrix.
type matrixValue struct {
	key, text string
	// number is its place in the key's list, from 1. If it is hidden, names have that in its stead.
	number int
	hidden bool
}

// suffix gives the values as a name ends with them: "[size=3,password=#2]".
func suffix(values []matrixValue, numbered func(matrixValue) bool) string {
	if len(values) == 0 {
		return ""
	}
	words := make([]string, len(values))
	for i, v := range values {
		if words[i] = v.key + "=" + v.text; numbered(v) {
			words[i] = v.key + "=#" + strconv.Itoa(v.number)
		}
	}
	return "[" + strings.Join(words, ",") + "]"
}

func isHidden(v matrixValue) bool { return v.hidden }

// Suffix is the end of the name that tells s from the other runs of its matrix, without the given secrets.
func (s *Scenario) Suffix(secrets secret.Set) string {
	return suffix(s.matrix, func(v matrixValue) bool { return v.hidden || secrets.In(v.text) })
}

// numberIn numbers the matrix values that hold a secret, in a text that holds the name of s.
func (s *Scenario) numberIn(name string, secrets secret.Set) string {
	return strings.Replace(name, suffix(s.matrix, isHidden), s.Suffix(secrets), 1)
}

// HideIn takes the secrets out of a text that holds the name of s.
func (s *Scenario) HideIn(name string, secrets secret.Set) string {
	return strings.Replace(s.numberIn(name, secrets), s.title, s.hiddenTitle(secrets), 1)
}

// hiddenTitle leaves a plain word in a name that was written out, since there it is no copy of a Secret's.
func (s *Scenario) hiddenTitle(secrets secret.Set) string {
	if s.title != "" && !pending(s.secrecy.written[0].Get("name")) {
		secrets = secrets.Except(secret.IsWord)
	}
	return secrets.BlankOut(s.title)
}

func (s *Scenario) hideOwnName(secrets secret.Set) {
	s.Name, s.title = s.HideIn(s.Name, secrets), s.hiddenTitle(secrets)
	s.matrix = slices.Clone(s.matrix)
	for i, v := range s.matrix {
		s.matrix[i].hidden = secrets.In(v.text)
	}
	vars := leaves(s.Vars)
	for i, tag := range s.Tags {
		s.Tags[i] = secrets.Except(func(value string) bool { return secret.IsWord(value) && !slices.Contains(vars, value) }).BlankOut(tag)
	}
}

// Matches reports whether a pattern matches a part of the name. It may give any
// value of the matrix by its text or by its number, whichever the name has.
func (s *Scenario) Matches(pattern *regexp.Regexp) bool {
	asAsked := suffix(s.matrix, func(v matrixValue) bool {
		numbered := regexp.QuoteMeta(v.key) + "=#"
		return strings.HasPrefix(pattern.String(), numbered) || strings.Contains(pattern.String(), "["+numbered) || strings.Contains(pattern.String(), ","+numbered)
	})
	return pattern.MatchString(s.Name) || pattern.MatchString(strings.Replace(s.Name, suffix(s.matrix, isHidden), asAsked, 1))
}
