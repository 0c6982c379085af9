package expr

import (
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// MaxQuantityDigits bounds a quantity's digits, and its exponent. To parse,
// compare or add one can mean to write it out in full.
const MaxQuantityDigits = 1000

var quantitySyntax = regexp.MustCompile(`^[+-]?([0-9.]*)(?:[eE][+-]?([0-9]+)|[a-zA-Z]{0,2})$`)

// CheckQuantity refuses a quantity that is past that limit. Any other text passes.
func CheckQuantity(text string) error {
	parts := quantitySyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	// Out of range, Atoi gives the largest int.
	if exponent, _ := strconv.Atoi(parts[2]); exponent > MaxQuantityDigits || len(parts[1]) > MaxQuantityDigits {
		return fmt.Errorf("the quantity %q is %w: its digits and its exponent have a limit of %d", shorten(text), ErrTooCostly, MaxQuantityDigits)
	}
	return nil
}

// ParseQuantity is resource.ParseQuantity for text that nothing has checked.
func ParseQuantity(text string) (resource.Quantity, error) {
	if err := CheckQuantity(text); err != nil {
		return resource.Quantity{}, err
	}
	return resource.ParseQuantity(text)
}
