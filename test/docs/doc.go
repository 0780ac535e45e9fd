// Package docs keeps the manual true. It runs each page's snippets in order, on a
// machine of namespaces where the page's names lead to real servers, compares the
// tables with real output, and follows the links. A snippet of an unknown kind fails.
package docs
