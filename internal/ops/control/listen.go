package control

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

const maxRequest = 64 << 20

// Listen serves on the socket of that name, or of the process's id if it is empty, until stop is called.
func (s *Server) Listen(ctx context.Context, name string) (stop func(), err error) {
	scope, err := defaultScope()
	if err != nil {
		return nil, err
	}
	return s.listen(ctx, scope+cmp.Or(name, strconv.Itoa(os.Getpid())), os.Geteuid())
}

func (s *Server) listen(ctx context.Context, address string, uid int) (stop func(), err error) {
	if err := prepare(ctx, address); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", address)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{command}", s.serveHTTP)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(guard{listener, uid}) }() // Serve returns only when stop is called.
	return func() {
		_ = server.Close()
		_ = listener.Close() // The server may not have begun to use the listener yet.
	}, nil
}

// guard hangs up on other users before a byte is read.
type guard struct {
	net.Listener
	uid int
}

func (g guard) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		peer, err := peerUID(conn)
		if err == nil && mayControl(peer, g.uid) {
			return conn, nil
		}
		_ = conn.Close()
	}
}

// serveHTTP carries out one command. Its context ends when the client hangs up, so a standby then withdraws the command.
func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	args, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, "read the command: "+err.Error(), http.StatusBadRequest)
		return
	}
	answer, err := s.route(r.Context(), request{Command: command(r.PathValue("command")), Args: args})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer) // The client reports a reply that is cut short.
}
