package config

import (
	"cmp"
	"errors"
	"math"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cronha/cronha/pkg/setting"
)

// No error in this file quotes its text, which may hold a password.

func isWordCharacter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' || r == '.'
}

// parseHostPort also reads IPv6 without brackets, as the Python cron-ha wrote it.
func parseHostPort(text string) (string, error) {
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 {
		return "", errors.New("the port is missing: want host:port")
	}
	return joinHostPort(text[:colon], text[colon+1:])
}

func joinHostPort(host, portText string) (string, error) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	name := host
	if ip, err := netip.ParseAddr(host); err == nil {
		name = ip.Zone()
	}
	if host == "" || len(host) > 253 || strings.TrimFunc(name, isWordCharacter) != "" {
		return "", errors.New("the host is not a name or an IP address: want host:port")
	}
	port, err := setting.ParseInt(portText, 1, math.MaxUint16)
	if err != nil {
		return "", errors.New("the port is not a number from 1 to 65535: want host:port")
	}
	return net.JoinHostPort(host, strconv.Itoa(port)), nil
}

// Addresses is a list of host:port.
type Addresses []string

const maxAddresses = 100

// Set reads the value from text.
func (a *Addresses) Set(text string) error {
	return setting.Assign(a, text, func(text string) (Addresses, error) {
		listed, err := setting.ParseList(text, parseHostPort)
		if len(listed) > maxAddresses {
			return nil, errors.New("more than the limit of 100 addresses")
		}
		var distinct Addresses // a Sentinel that is listed twice must not vote twice
		for _, address := range listed {
			if !slices.Contains(distinct, address) {
				distinct = append(distinct, address)
			}
		}
		return distinct, err
	})
}

func (a Addresses) String() string { return strings.Join(a, ",") }

// RedisAddress is host:port or a URL.
type RedisAddress struct {
	network, address   string
	tls                bool
	username, password string
	db                 int
	public             string // the URL without its password
}

// Set reads the value from text.
func (r *RedisAddress) Set(text string) error { return setting.Assign(r, text, parseRedisAddress) }

func (r RedisAddress) String() string { return cmp.Or(r.public, r.address) }

func (r RedisAddress) hasPassword() bool { return r.password != "" }

const escapeAdvice = "; in a password, write / ? # % as %2F %3F %23 %25"

func parseRedisAddress(text string) (r RedisAddress, err error) {
	r.network = "tcp"
	if !strings.Contains(text, "://") {
		if r.address, err = parseHostPort(text); err != nil {
			err = errors.New(err.Error() + ", or a redis://, rediss:// or unix:// URL")
		}
		return r, err
	}
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") {
		return r, errors.New("not a valid URL" + escapeAdvice)
	}
	db, named := strings.CutPrefix(u.RawQuery, "db=")
	if db != "" && !named {
		return r, errors.New("the URL may have no parameter but db" + escapeAdvice)
	}
	switch u.Scheme {
	case "redis", "rediss":
		inPath := strings.Trim(u.Path, "/")
		if differ(db, inPath) {
			return r, errors.New("the URL names two databases" + escapeAdvice)
		}
		r.tls, db = u.Scheme == "rediss", cmp.Or(db, inPath)
		r.address, err = joinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379"))
	case "unix":
		r.network, r.address = "unix", u.Path
		if u.Host != "" || u.Path == "" {
			err = errors.New("want the socket's full path, as in unix:///run/redis.sock")
		}
	default:
		err = errors.New("want a redis://, rediss:// or unix:// URL, or host:port")
	}
	if err != nil {
		return r, err
	}
	if r.db, err = setting.ParseInt(cmp.Or(db, "0"), 0, math.MaxInt32); err != nil {
		return r, errors.New("the URL's database is not a number" + escapeAdvice)
	}
	r.username = u.User.Username()
	r.password, _ = u.User.Password()
	if u.User = nil; r.username != "" {
		u.User = url.User(r.username)
	}
	r.public = u.String()
	return r, nil
}

// HealthURL is an http or https URL.
type HealthURL struct{ url *url.URL }

// Set reads the value from text.
func (h *HealthURL) Set(text string) error {
	return setting.Assign(&h.url, text, func(text string) (*url.URL, error) {
		u, err := url.Parse(text)
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
			return nil, errors.New("want an http:// or https:// URL")
		}
		if strings.Contains(u.RequestURI()+u.EscapedFragment(), "@") {
			return nil, errors.New("the URL has an @ after its host: write it as %40" + escapeAdvice)
		}
		return u, nil
	})
}

// Full returns the URL with its password, or nothing.
func (h HealthURL) Full() string {
	if h.url == nil {
		return ""
	}
	return h.url.String()
}

func (h HealthURL) String() string {
	if h.url == nil {
		return ""
	}
	public := *h.url
	public.User = nil
	return public.String()
}

func (h HealthURL) hasPassword() bool { return h.url != nil && h.url.User != nil }

// Listen is [host]:port.
type Listen string

// Set reads the value from text.
func (l *Listen) Set(text string) error {
	return setting.Assign((*string)(l), text, func(text string) (string, error) {
		if port, onAll := strings.CutPrefix(text, ":"); onAll && !strings.Contains(port, ":") {
			_, err := setting.ParseInt(port, 0, math.MaxUint16)
			return text, err
		}
		return parseHostPort(text)
	})
}

func (l Listen) String() string { return string(l) }
