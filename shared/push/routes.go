package push

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/queueflow/queueflow/shared/job"
)

// parseRoutes returns each queue's endpoint. It names a bad entry by its position, since even
// what stands for the queue may be a piece of a URL.
func parseRoutes(entries []string) (map[string]*url.URL, error) {
	routes := make(map[string]*url.URL, len(entries))
	for i, entry := range entries {
		queue, address, _ := strings.Cut(strings.TrimSpace(entry), "=")
		target, err := url.Parse(address)
		switch {
		case err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https":
			return nil, fmt.Errorf("--push: entry %d must be QUEUE=URL, with an http or https URL", i+1)
		case job.CheckQueue("queue", queue) != nil:
			return nil, fmt.Errorf("--push: entry %d does not begin with a valid queue name", i+1)
		case routes[queue] != nil:
			return nil, fmt.Errorf("--push: entry %d repeats a queue", i+1)
		}
		routes[queue] = target
	}
	return routes, nil
}
