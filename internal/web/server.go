package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Server is a dashboard that has its port.
type Server struct {
	// URL has the token, if there is one, in its fragment, which a browser sends to no one.
	URL          string
	IsOnLoopback bool

	listener net.Listener
	handler  http.Handler
}

// Listen fails if the address cannot be had, or the store cannot be read.
func Listen(ctx context.Context, access Access, p Project, store Store) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", access.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard: %w\n  Choose another address, such as: --listen 127.0.0.1:0", err)
	}
	at := listener.Addr().(*net.TCPAddr).AddrPort()
	api := &api{project: p, store: store}
	if access, err = access.at(at.Addr().Unmap()); err == nil {
		_, err = api.current(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	address := url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/"}
	if at.Addr().IsUnspecified() {
		address.Host = net.JoinHostPort(hostname(access.Hosts[0]), strconv.Itoa(int(at.Port())))
	}
	s := &Server{URL: address.String(), IsOnLoopback: at.Addr().IsLoopback(), listener: listener, handler: newHandler(access, api)}
	if access.Token != "" {
		s.URL += "#token=" + url.QueryEscape(access.Token)
	}
	return s, nil
}

// Serve answers until the context ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s.handler, ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("the dashboard has stopped: %w", err)
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = server.Shutdown(ending) // a browser may hold a connection that it never uses
	return server.Close()
}

func newHandler(access Access, api *api) http.Handler {
	page, policy := newPage(nil)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, page)
	})
	api.addTo(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if refusal := access.refusal(r); refusal != nil {
			reply(w, nil, refusal)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
