package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/queueflow/queueflow/shared/fault"
	"github.com/queueflow/queueflow/shared/job"
)

// identity is who a token says the caller is.
type identity struct {
	tenant   string
	readOnly bool
	worker   bool
}

// Credentials decide who may call what. With none, nobody may.
type Credentials struct {
	// Tokens are looked up by their hash, so the time that it takes says nothing about them.
	tokens    map[[sha256.Size]byte]identity
	jwtSecret []byte
}

// WorkerOnly admits one worker token and no tenant.
func WorkerOnly(token string) *Credentials {
	return &Credentials{tokens: map[[sha256.Size]byte]identity{sha256.Sum256([]byte(token)): {worker: true}}}
}

// NewCredentials reads the settings. Each API key is token:tenant, with :ro or :rw if wanted.
// Its errors never quote a secret.
func NewCredentials(apiKeys []string, workerToken, jwtSecret string) (*Credentials, error) {
	if workerToken = strings.TrimSpace(workerToken); workerToken == "" {
		return nil, errors.New("--worker-token is required")
	}
	if jwtSecret != "" && strings.TrimSpace(jwtSecret) == "" {
		return nil, errors.New("--jwt-secret is blank")
	}
	if len(apiKeys) == 0 && jwtSecret == "" {
		return nil, errors.New("--api-keys or --jwt-secret is required")
	}
	c := WorkerOnly(workerToken)
	c.jwtSecret = []byte(jwtSecret)
	for i, key := range apiKeys {
		if err := c.addKey(key); err != nil {
			return nil, fmt.Errorf("--api-keys: entry %d: %w", i+1, err)
		}
	}
	return c, nil
}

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
	hash, who := sha256.Sum256([]byte(parts[0])), identity{tenant: parts[1], readOnly: parts[2] == "ro"}
	if other, taken := c.tokens[hash]; taken && other != who {
		return errors.New("its token is also the worker token or another key's")
	}
	c.tokens[hash] = who
	return job.CheckName("tenant", who.tenant)
}

// admit returns the caller, if it may use the route.
func (c *Credentials) admit(rt *route, authorization string) (identity, error) {
	if rt.audience == anyone {
		return identity{}, nil
	}
	token, isBearer := strings.CutPrefix(authorization, "Bearer ")
	who, known := c.identify(strings.TrimSpace(token))
	switch {
	case !isBearer || !known:
		return identity{}, fault.ErrUnauthorized
	case who.worker != (rt.audience == workers), who.readOnly && rt.method != http.MethodGet:
		return identity{}, fault.ErrForbidden
	}
	return who, nil
}

func (c *Credentials) identify(token string) (who identity, known bool) {
	if c == nil {
		return identity{}, false
	}
	if who, known = c.tokens[sha256.Sum256([]byte(token))]; known || len(c.jwtSecret) == 0 {
		return who, known
	}
	return c.identifyJWT(token)
}

var jwtParser = jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithLeeway(time.Minute))

func (c *Credentials) identifyJWT(token string) (who identity, known bool) {
	var claims struct {
		jwt.RegisteredClaims
		Scope string `json:"scope"`
	}
	_, err := jwtParser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return c.jwtSecret, nil })
	// A token with an audience was made for some other service.
	if err != nil || len(claims.Audience) > 0 || job.CheckName("sub", claims.Subject) != nil {
		return identity{}, false
	}
	scopes := strings.Fields(claims.Scope)
	return identity{tenant: claims.Subject, readOnly: slices.Contains(scopes, "read") && !slices.Contains(scopes, "write")}, true
}
