// Package operating tests what an operator does with the built cronha: steering a
// fleet with priorities, promotions, drains and health checks, and watching it
// through status, history, endpoints and metrics.
package operating
