package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// accessKeyPrefix spares the database a lookup of tokens that cannot be ours, and lets scanners spot a leak.
const accessKeyPrefix = "qfk_"

// AccessKey describes a stored token, which is itself known only to its holder.
type AccessKey struct {
	ID    int64  `json:"id"`
	Label string `json:"label,omitzero"`
	job.Access
	CreatedAt time.Time  `json:"created_at"`
	RevokedAt *time.Time `json:"revoked_at,omitzero"`
}

const (
	accessColumns    = `tenant, read_only, tenant = '', queues`
	accessKeyColumns = `id, label, ` + accessColumns + `, created_at, revoked_at`
)

var scanAccessKey = pgx.RowToStructByPos[AccessKey]

// CreateAccessKey makes a token. This is the only time that it can be read.
func (s *Store) CreateAccessKey(ctx context.Context, label string, access job.Access) (key AccessKey, token string, err error) {
	if err = access.Check(); err == nil && label != "" {
		err = job.CheckName("label", label)
	}
	if err != nil {
		return key, "", err
	}
	token = accessKeyPrefix + rand.Text()
	hash := sha256.Sum256([]byte(token))
	keys, err := query(ctx, s, scanAccessKey, `
		INSERT INTO queueflow.access_keys (hash, label, tenant, read_only, queues) VALUES ($1, $2, $3, $4, $5)
		RETURNING `+accessKeyColumns, hash[:], label, access.Tenant, access.ReadOnly, access.Queues)
	if err != nil {
		return key, "", err
	}
	return keys[0], token, nil
}

// AccessKeys returns every key, revoked ones too, oldest first.
func (s *Store) AccessKeys(ctx context.Context) ([]AccessKey, error) {
	return query(ctx, s, scanAccessKey, `SELECT `+accessKeyColumns+` FROM queueflow.access_keys ORDER BY id`)
}

// RevokeAccessKey ends a key for good. Revoking it again changes nothing.
func (s *Store) RevokeAccessKey(ctx context.Context, id int64) (AccessKey, error) {
	keys, err := query(ctx, s, scanAccessKey,
		`UPDATE queueflow.access_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1 RETURNING `+accessKeyColumns, id)
	return only(keys, err, "key", id)
}

type accessLookup struct {
	hash   [sha256.Size]byte
	access *job.Access
}

// AccessOf returns what a stored token allows, or nil if it is unknown or revoked. Lookups are
// grouped, so strangers who guess at tokens occupy one connection between them.
func (s *Store) AccessOf(ctx context.Context, token string) (*job.Access, error) {
	if !strings.HasPrefix(token, accessKeyPrefix) {
		return nil, nil
	}
	lookup := &accessLookup{hash: sha256.Sum256([]byte(token))}
	err := s.accessLookups.do(urgent(ctx), lookup, 1, 0)
	return lookup.access, err
}

func (s *Store) lookUpAccess(ctx context.Context, lockWait time.Duration, lookups []*accessLookup) error {
	return s.runWaiting(ctx, lockWait, func(b *pgx.Batch) {
		for _, l := range lookups {
			b.Queue(`SELECT `+accessColumns+` FROM queueflow.access_keys WHERE hash = $1 AND revoked_at IS NULL`, l.hash[:]).
				Query(func(rows pgx.Rows) (err error) {
					if rows.Next() {
						l.access, err = pgx.RowToAddrOfStructByPos[job.Access](rows)
					}
					return err
				})
		}
	})
}
