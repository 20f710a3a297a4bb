package web

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const shortestToken = 16

// Access says who may reach a server.
type Access struct {
	// Address is where to listen.
	Address string
	// Hosts are the names that it answers to, besides localhost and addresses.
	Hosts []string
	// Token is asked of every call of the API. Where other machines can reach the server and there is none, one is made.
	Token string
}

// at completes the rules for a server that listens at an address.
func (a Access) at(address netip.Addr) (Access, error) {
	if a.Token != "" && len(a.Token) < shortestToken {
		return a, fmt.Errorf("the token has fewer than %d characters\n  Make MEMWARD_TOKEN longer, or unset it to have one made", shortestToken)
	}
	// A name on loopback is that of a proxy.
	if a.Token == "" && (!address.IsLoopback() || len(a.Hosts) > 0) {
		a.Token = rand.Text()
	}
	a.Hosts = append(slices.Clone(a.Hosts), "localhost", a.Address)
	return a, nil
}

func hostname(hostAndPort string) string {
	return strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
}

// answersTo refuses a stranger's name that was pointed at this machine. Any port will do, since a tunnel may change it.
func (a Access) answersTo(host string) bool {
	name := hostname(host)
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || a.Token != ""
	}
	return name != "" && slices.ContainsFunc(a.Hosts, func(known string) bool { return hostname(known) == name })
}

// refusal is nil for a request that may be answered. The page holds no data, so any link may lead to it.
func (a Access) refusal(r *http.Request) *requestError {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	switch {
	case !a.answersTo(r.Host):
		return &requestError{http.StatusForbidden, "this server does not answer to that host name\n  Start it with --allow-host NAME"}
	case r.URL.Path == "/":
		return nil
	case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host, site == "cross-site", site == "same-site":
		return &requestError{http.StatusForbidden, "the request comes from another site's page"}
	case a.Token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+a.Token)) != 1:
		return &requestError{http.StatusUnauthorized, "the token is missing or wrong\n  Open the whole address that memward serve printed"}
	}
	return nil
}
