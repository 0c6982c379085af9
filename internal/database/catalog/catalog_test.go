package catalog_test

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/catalog"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestTheLanguageNamesEveryDatabaseAndNoOther(t *testing.T) {
	var names []string
	catalog.Find(func(db database.Database) bool {
		names = append(names, db.Marks().Names...)
		return false
	})
	if !slices.Equal(names, scenario.DatabaseNames) {
		t.Errorf("the catalog has %q, and the language %q", names, scenario.DatabaseNames)
	}
}
