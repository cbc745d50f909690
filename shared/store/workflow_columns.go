package store

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/queueflow/queueflow/shared/job"
)

// columns turns rows into one array for each column, which PostgreSQL reads several times faster
// than it does JSON. They are the arguments of a statement that has rowsSQL in it.
type columns []any

// rowsSQL is a subquery that makes rows again, given their columns as "name type, name type".
func rowsSQL(list string) string {
	items := strings.Split(list, ",")
	for i, item := range items {
		name, sqlType, _ := strings.Cut(strings.TrimSpace(item), " ")
		items[i] = fmt.Sprintf("unnest($%d::%s[]) AS %s", i+1, sqlType, name)
	}
	return "(SELECT " + strings.Join(items, ", ") + ")"
}

// add appends a row. The zero job.ID is NULL.
func (c *columns) add(row ...any) {
	for i, value := range row {
		switch v := value.(type) {
		case bool:
			push(c, i, v)
		case int32:
			push(c, i, v)
		case int64:
			push(c, i, v)
		case *int32:
			push(c, i, v)
		case string:
			push(c, i, v)
		case pgtype.Text:
			push(c, i, v)
		case pgtype.TID:
			push(c, i, v)
		case job.ID:
			push(c, i, pgtype.UUID{Bytes: v, Valid: v != job.ID{}})
		default:
			panic(fmt.Sprintf("column %d is of a type that has no array", i))
		}
	}
}

func push[T any](c *columns, i int, value T) {
	if i == len(*c) {
		*c = append(*c, new([]T))
	}
	column := (*c)[i].(*[]T)
	*column = append(*column, value)
}

// queueRows adds a statement, unless it has no rows.
func queueRows[Row interface{ addTo(*columns) }](t *tx, sql string, rows []Row) {
	var c columns
	for _, row := range rows {
		row.addTo(&c)
	}
	if c != nil {
		t.Queue(sql, c...)
	}
}
