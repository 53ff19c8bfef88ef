package server

import (
	"context"
	"errors"
	"runtime/debug"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/access"
	"github.com/graphferry/graphferry/internal/app/server/transfer"
	"github.com/graphferry/graphferry/internal/app/server/xgtservice"
)

func (s *Server) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	return s.call(ctx, info.FullMethod, func(ctx context.Context) (any, error) { return handle(ctx, request) })
}

func (s *Server) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	reply, err := s.call(stream.Context(), info.FullMethod, func(ctx context.Context) (any, error) {
		return nil, handle(service, streamIn{stream, ctx})
	})
	if reply != nil {
		return stream.SendMsg(reply)
	}
	return err
}

// streamIn is a stream in another context.
type streamIn struct {
	grpc.ServerStream
	ctx context.Context
}

func (s streamIn) Context() context.Context { return s.ctx }

func unknown(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	return status.Errorf(codes.Unimplemented, "there is no method %s", method)
}

// call is what every call passes through. It puts an error in the terms of the call's protocol.
func (s *Server) call(ctx context.Context, method string, handle func(context.Context) (any, error)) (any, error) {
	reply, err := s.guarded(ctx, method, handle)
	s.metrics.callEnded(method, err)
	switch {
	case err == nil:
		return reply, nil
	case xgtservice.Owns(method):
		return xgtservice.Reply(ctx, method, err)
	}
	return nil, transfer.Status(s.transfer.Masked(err))
}

// guarded checks the login, and keeps a fault in one call from ending the others.
func (s *Server) guarded(ctx context.Context, method string, handle func(context.Context) (any, error)) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.config.Log.Error("a call failed with an internal error", "method", method, "cause", cause, "stack", string(debug.Stack()))
			err = errors.New("the call failed with an internal error: see the server's log")
		}
	}()
	if ctx, err = s.admit(frame.WithStallLimit(ctx, s.stallLimit), method); err != nil {
		return nil, err
	}
	return handle(ctx)
}

func (s *Server) admit(ctx context.Context, method string) (context.Context, error) {
	switch {
	case strings.HasPrefix(method, "/grpc."): // health and reflection, which tell nothing of the store
		return ctx, nil
	case xgtservice.Owns(method):
		return s.xgt.Admit(ctx, method)
	}
	user, err := s.config.Gate.ByHeader(ctx)
	if err != nil {
		return ctx, status.Error(codes.Unauthenticated, err.Error())
	}
	if s.config.private {
		err = s.surroundings.follow(ctx)
	}
	return access.WithUser(ctx, user), err
}
