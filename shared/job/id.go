package job

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"log/slog"
	"math/rand/v2"

	"github.com/google/uuid"
)

// ID is a UUID.
type ID [16]byte

// NewIDs returns n time-ordered ids that ascend, so that they land side by side in an index.
func NewIDs(n int) []ID {
	id := ID(uuid.Must(uuid.NewV7()))
	// Clearing the top random bit leaves room to count without touching the variant. The last byte is the slot.
	tail := binary.BigEndian.Uint64(id[8:]) &^ (1<<61 | 0xff)
	ids := make([]ID, n)
	for i := range ids {
		tail += (1 + uint64(rand.Uint32())) << 8
		binary.BigEndian.PutUint64(id[8:], tail)
		ids[i] = id
	}
	return ids
}

// NewSecret returns the random value from which the lease tokens of one claim are made.
func NewSecret() ID {
	secret := ID(uuid.New())
	secret[0] &^= 1 // the mark of ForBundles
	return secret
}

// Mix turns a claim's secret into this job's lease token, and that token back into the secret.
// It lets a claim of a thousand jobs store one random value yet give each job its own token.
func (id ID) Mix(value ID) ID {
	const versionByte, variantByte = 6, 8
	for i := range value {
		if i != versionByte && i != variantByte {
			value[i] ^= id[i]
		}
	}
	return value
}

// ParseID reads an id. Anything else gives the zero ID, which names nothing.
func ParseID(s string) ID {
	id, err := uuid.Parse(s)
	if err != nil {
		return ID{}
	}
	return ID(id)
}

// Compare orders ids as PostgreSQL does.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

func (id ID) String() string { return uuid.UUID(id).String() }

// LogValue implements slog.LogValuer. JSON logs would otherwise show sixteen numbers.
func (id ID) LogValue() slog.Value { return slog.StringValue(id.String()) }

// AppendText implements encoding.TextAppender, which spares JSON an allocation for each id.
func (id ID) AppendText(b []byte) ([]byte, error) {
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		b = append(hex.AppendEncode(b, group), '-')
	}
	return hex.AppendEncode(b, id[10:]), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) error { return (*uuid.UUID)(id).UnmarshalText(text) }
