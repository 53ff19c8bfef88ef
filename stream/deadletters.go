package stream

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
)

// deadLetters is what the writer knows of bad messages.
type deadLetters struct {
	// sent has those that are set aside, but whose offsets are not yet stored.
	sent map[string]bool
	// Of the batch in hand, which may be stored in pieces: its size, the messages that are stored, and the bad among them.
	whole, judged, condemned int
}

func (c Config) rejectLimit() int64 {
	switch {
	case c.MaxRejects != nil:
		return *c.MaxRejects
	case c.Follow || c.DeadLetterTopic != "":
		return connector.Unlimited
	}
	return 0
}

// suspicious leaves tombstones out, which say nothing about the model.
func suspicious(letters []journal.DeadLetter) []journal.DeadLetter {
	return slices.DeleteFunc(slices.Clone(letters), journal.DeadLetter.Tombstone)
}

// checkBad stops the stream before a batch that has too many bad messages.
func (s *stream) checkBad(m mapped) error {
	misfits, limit := suspicious(m.bad), s.rejectLimit()
	const enough = 2000 // to judge a larger batch by, as each message that the target refuses costs transactions
	bad, all := s.condemned+len(misfits), min(s.whole, max(enough, s.judged+len(m.Messages)))
	if room := limit - s.done[messagesTally].Rejected; limit != connector.Unlimited && int64(len(m.bad)) > room {
		advice, first := "set such messages aside with --max-rejects", m.bad[max(room, 0)]
		if limit > 0 {
			advice = fmt.Sprintf("that is more than the %d that --max-rejects allows", limit)
		}
		return frame.Errorf(frame.ErrData, "%s: %s; %s", first.Origin(), first.Reason, advice)
	}
	if s.MaxRejects == nil && len(misfits) > 0 && bad > FewBad && bad > all/2 {
		return frame.Errorf(frame.ErrData,
			"%d of %d messages were rejected, so the model may be wrong. One is %s: %s\nFix the model, or set them all aside with --max-rejects unlimited",
			bad, all, misfits[0].Origin(), misfits[0].Reason)
	}
	return nil
}

// setAside comes before the write, so that no crash stores the offset of a message that is nowhere.
func (s *stream) setAside(ctx context.Context, m mapped) (err error) {
	if err := s.checkBad(m); err != nil {
		return err
	}
	letters := slices.DeleteFunc(slices.Clone(m.bad), func(letter journal.DeadLetter) bool { return s.sent[letter.Origin()] })
	if len(letters) == 0 {
		return nil
	}
	forFile := letters
	if s.DeadLetterTopic != "" {
		if forFile, err = s.log.SendDeadLetters(ctx, s.DeadLetterTopic, letters); err != nil {
			return err
		} else if len(forFile) > 0 {
			s.note("bad messages that are too large for topic %s are in the rejects file", s.DeadLetterTopic)
		}
	}
	if err := s.saveDeadLetters(m.mapping.Shape().Tables, forFile); err != nil {
		return fmt.Errorf("saving a bad message: %w", err)
	}
	for _, letter := range letters {
		s.sent[letter.Origin()] = true
	}
	return nil
}

func (s *stream) saveDeadLetters(tables []frame.Frame, letters []journal.DeadLetter) error {
	if len(letters) == 0 {
		return nil
	} else if s.DeadLetters == nil {
		return frame.Errorf(frame.ErrData, "%s is too large for topic %s, and there is no rejects file for it", letters[0].Origin(), s.DeadLetterTopic)
	}
	for _, letter := range letters {
		table, _ := frame.Find(tables, letter.Topic)
		if _, err := s.DeadLetters.Write(kit.RejectLine(letter.Reject(table, letter.Reason), nil)); err != nil {
			return err
		}
	}
	if file, ok := s.DeadLetters.(interface{ Sync() error }); ok {
		return file.Sync()
	}
	return nil
}

func (s *stream) committed(m mapped) {
	s.judged, s.condemned = s.judged+len(m.Messages), s.condemned+len(suspicious(m.bad))
	for _, letter := range m.bad {
		delete(s.sent, letter.Origin())
		s.status.LastReject = letter.Origin() + ": " + letter.Reason
	}
}
