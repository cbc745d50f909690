package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/queueflow/queueflow/shared/job"
)

// Tokens are looked up by their hash, so the time that it takes says nothing about them.
type tokenHash = [sha256.Size]byte

func hashOf(token string) tokenHash { return sha256.Sum256([]byte(token)) }

// Credentials are the tokens and secrets in a server's settings.
type Credentials struct {
	tokens     map[tokenHash]Identity
	jwtSecrets jwt.VerificationKeySet
}

// WorkerOnly admits worker tokens and no tenant.
func WorkerOnly(tokens ...string) *Credentials {
	c := &Credentials{tokens: map[tokenHash]Identity{}}
	for _, token := range tokens {
		c.tokens[hashOf(strings.TrimSpace(token))] = Identity{Worker: true}
	}
	return c
}

// NewCredentials reads the settings. Each API key is token:tenant, with :ro or :rw if wanted.
// Its errors never quote a secret.
func NewCredentials(apiKeys, workerTokens, jwtSecrets []string) (*Credentials, error) {
	switch {
	case len(workerTokens) == 0 || slices.ContainsFunc(workerTokens, isBlank):
		return nil, errors.New("--worker-token is required, and cannot be blank")
	case len(apiKeys) == 0 && len(jwtSecrets) == 0:
		return nil, errors.New("--api-keys or --jwt-secret is required")
	}
	c := WorkerOnly(workerTokens...)
	for i, key := range apiKeys {
		if err := c.addKey(key); err != nil {
			return nil, fmt.Errorf("--api-keys: entry %d: %w", i+1, err)
		}
	}
	return c, c.addSecrets(jwtSecrets)
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func (c *Credentials) addKey(key string) error {
	parts := strings.Split(key, ":")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	if len(parts) == 2 {
		parts = append(parts, "rw")
	}
	if len(parts) != 3 || slices.Contains(parts, "") || parts[2] != "ro" && parts[2] != "rw" {
		return errors.New("want token:tenant, token:tenant:ro or token:tenant:rw")
	}
	hash, who := hashOf(parts[0]), Identity{Tenant: parts[1], ReadOnly: parts[2] == "ro"}
	if other, taken := c.tokens[hash]; taken && (other.Tenant != who.Tenant || other.ReadOnly != who.ReadOnly) {
		return errors.New("its token is also a worker token or another key's")
	}
	c.tokens[hash] = who
	return who.Check()
}

func (c *Credentials) addSecrets(secrets []string) error {
	const shortestOfSeveral = 16
	for i, secret := range secrets {
		if len(secrets) > 1 {
			// One secret with a comma in it must not turn into two that can be guessed.
			if secret = strings.TrimSpace(secret); len(secret) < shortestOfSeveral {
				return fmt.Errorf(`--jwt-secret: entry %d is under %d bytes; write a comma inside a secret as \,`, i+1, shortestOfSeveral)
			}
		}
		if isBlank(secret) {
			return errors.New("--jwt-secret is blank")
		}
		c.jwtSecrets.Keys = append(c.jwtSecrets.Keys, []byte(secret))
	}
	return nil
}

var jwtParser = jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithLeeway(time.Minute))

func (c *Credentials) verifyJWT(token string) (who Identity, valid bool) {
	var claims struct {
		jwt.RegisteredClaims
		Scope string `json:"scope"`
	}
	// The parser refuses an empty set of keys.
	_, err := jwtParser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return c.jwtSecrets, nil })
	// A token with an audience was made for some other service.
	if err != nil || len(claims.Audience) > 0 || job.CheckName("sub", claims.Subject) != nil {
		return Identity{}, false
	}
	scopes := strings.Fields(claims.Scope)
	return Identity{Tenant: claims.Subject, ReadOnly: slices.Contains(scopes, "read") && !slices.Contains(scopes, "write")}, true
}
