package push

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// minKeyBytes is the shortest key that Standard Webhooks allows.
const minKeyBytes = 24

// signingKey signs requests in the symmetric scheme of Standard Webhooks.
type signingKey []byte

func parseSecret(secret string) (signingKey, error) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < minKeyBytes {
		return nil, fmt.Errorf("--push needs a --push-secret: whsec_ and then at least %d random bytes in base64", minKeyBytes)
	}
	return key, nil
}

func (k signingKey) sign(header http.Header, id string, body []byte) {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}
