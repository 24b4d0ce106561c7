package report

import (
	"fmt"
	"time"
)

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Ago puts an age into words, roughly.
func Ago(age time.Duration) string {
	switch {
	case age < time.Second:
		return "just now"
	case age < 2*time.Minute:
		return fmt.Sprintf("%d s ago", age/time.Second)
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
}
