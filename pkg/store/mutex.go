package store

import (
	"context"
	"time"
)

// Window is one caller's try for a once-per-window mutex.
type Window struct {
	Name  string
	Nonce Nonce
	// Began is when the caller started; it loses to any winner since Delay before that.
	Began time.Time
	Delay time.Duration
	// Retention is how long a win is remembered.
	Retention time.Duration
}

// EnterWindow tells whether the caller has won. It may be asked again after a lost reply.
func (s *Store) EnterWindow(ctx context.Context, w Window) (won bool, err error) {
	return ask[bool](ctx, s, s.scripts.mutex, operation{}, struct {
		Name      string `json:"name"`
		Nonce     Nonce  `json:"nonce"`
		Age       int64  `json:"age"`
		Delay     Millis `json:"delay"`
		Retention Millis `json:"retention"`
	}{w.Name, w.Nonce, time.Since(w.Began).Milliseconds(), ToMillis(w.Delay), ToMillis(w.Retention)})
}
