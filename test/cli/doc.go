// Package cli tests the built cronha's command line, with the scripts in testdata.
package cli
