// Package catalog lists the databases that the harness can drive.
package catalog

import (
	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/mysql"
)

var databases = []database.Database{
	mysql.Database{},
}

// Default is the database of a step that names none.
func Default() database.Database { return databases[0] }
