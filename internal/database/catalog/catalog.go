// Package catalog lists the databases that the harness can drive.
package catalog

import (
	"slices"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/database/postgres"
	"github.com/seatrial/seatrial/internal/database/redis"
)

var databases = []database.Database{
	mysql.Database{},
	postgres.Database{},
	redis.Database{},
}

// Default is the database of a step that names none, where nothing else tells.
func Default() database.Database { return databases[0] }

// Find returns the first database that fits, or nil.
func Find(fits func(database.Database) bool) database.Database {
	if i := slices.IndexFunc(databases, fits); i >= 0 {
		return databases[i]
	}
	return nil
}

// Named returns the database that has a name, or nil.
func Named(name string) database.Database {
	return Find(func(db database.Database) bool { return slices.Contains(db.Marks().Names, name) })
}
