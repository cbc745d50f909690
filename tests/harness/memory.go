package harness

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// PeakMegabytes is the most memory a process has had resident, on Linux. The
// portable figure, from wait4, would count the memory of whoever started it.
func PeakMegabytes(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(field, &kibibytes); err != nil {
		return 0
	}
	return math.Round(kibibytes * 1024 / 1e6)
}
