package kafkasrc

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
)

var denials = []*kerr.Error{
	kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState,
	kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed,
}

// moments are the refusals of a cluster that is choosing a leader, as it does for each new topic and its first group.
var moments = []*kerr.Error{
	kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress, kerr.NotCoordinator,
	kerr.LeaderNotAvailable, kerr.NotLeaderForPartition, kerr.OffsetNotAvailable,
}

// explain gives an error of the client its kind.
func (c *Cluster) explain(ctx context.Context, err error) error {
	at := "Kafka at " + c.config.Brokers[0]
	refusal, refused := errors.AsType[*kerr.Error](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case is[*kadm.AuthError](err), slices.Contains(denials, refusal):
		return frame.Errorf(frame.ErrDenied, "%s refuses the login, or denies it access: %w", at, err)
	case is[*tls.CertificateVerificationError](err):
		return frame.Errorf(frame.ErrDenied, "%s has a certificate that is not trusted, so name its authority with ?ca=FILE: %w", at, err)
	case is[*kgo.ErrDataLoss](err):
		return frame.Errorf(frame.ErrNotFound, "%w: %s lost messages that were read: %w", journal.ErrGap, at, err)
	case refused && !refusal.Retriable:
		return frame.Errorf(frame.ErrUnsupported, "%s: %w", at, err)
	}
	return frame.Errorf(frame.ErrUnavailable, "%s does not answer: %w", at, err)
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
