package cell

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/graphferry/graphferry/frame"
)

// RealDigits is how many digits of any decimal a 64-bit float keeps.
const RealDigits = 15

// wordDigits is how many digits always fit an int64.
const wordDigits = 18

var (
	errNumber   = errors.New("it is not a number")
	errFraction = errors.New("it has too many digits after the point")
	errRange    = errors.New("it is out of range")
	errInexact  = errors.New("it has more digits than the float holds")
)

// number is decimal text taken apart: its value is the digits of whole and fraction together, times 10^exponent.
// The digits neither start nor end with a zero, so zero has none.
type number struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func parseNumber(text []byte) (n number, err error) {
	const widestExponent = 1 << 20
	s := scanner{text: bytes.TrimSpace(text)}
	n.negative = s.sign() < 0
	if n.whole = s.run(); s.skip('.') {
		n.fraction = s.run()
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return n, errNumber
	}
	if s.skip('e') || s.skip('E') {
		if n.exponent = int(s.sign() * s.digits(1, 7)); max(n.exponent, -n.exponent) > widestExponent {
			return n, errRange
		}
	}
	if !s.done() {
		return n, errNumber
	}
	n.whole, n.fraction = bytes.TrimLeft(n.whole, "0"), bytes.TrimRight(n.fraction, "0")
	n.exponent -= len(n.fraction)
	if len(n.whole) == 0 {
		n.fraction = bytes.TrimLeft(n.fraction, "0")
	} else if len(n.fraction) == 0 {
		trimmed := bytes.TrimRight(n.whole, "0")
		n.whole, n.exponent = trimmed, n.exponent+len(n.whole)-len(trimmed)
	}
	return n, nil
}

func (n number) digits() int { return len(n.whole) + len(n.fraction) }

// fits refuses a number that a decimal of the precision and scale would round or overflow.
func (n number) fits(precision, scale int) error {
	switch zeros := n.exponent + scale; {
	case n.digits() == 0:
	case zeros < 0:
		return errFraction
	case n.digits()+zeros > precision:
		return errRange
	}
	return nil
}

func (n number) equal(m number) bool {
	return n.digits()+m.digits() == 0 ||
		n.negative == m.negative && n.exponent == m.exponent && string(n.whole)+string(n.fraction) == string(m.whole)+string(m.fraction)
}

// Fits reports whether a number's text has no more digits than a precision and a scale allow.
func Fits(text string, precision, scale int) bool {
	n, err := parseNumber([]byte(text))
	return err == nil && n.fits(precision, scale) == nil
}

// WholeDigits counts the digits before the point in a number's text.
func WholeDigits(text string) (digits int, ok bool) {
	n, err := parseNumber([]byte(text))
	return max(n.digits()+n.exponent, 0), err == nil
}

func parseDecimal(text []byte, precision, scale int) (decimal128.Num, error) {
	// Most have just the digits of their scale after the point, and fit a word.
	s := scanner{text: text}
	if room := min(precision, wordDigits) - scale; scale > 0 && room > 0 {
		sign, whole := s.sign(), s.digits(1, room)
		if s.expect('.'); !s.failed {
			if fraction := s.digits(scale, scale); s.done() {
				return decimal128.FromI64(sign * (whole*int64(decimal128.GetScaleMultiplier(scale).LowBits()) + fraction)), nil
			}
		}
	}
	var unscaled decimal128.Num
	n, err := parseNumber(text)
	if err == nil {
		err = n.fits(precision, scale)
	}
	if err != nil || n.digits() == 0 {
		return unscaled, err
	}
	// Digits gather in a word, which is moved into the 128 bits when it is full.
	word, count := uint64(0), 0
	flush := func() {
		if unscaled.Sign() != 0 {
			unscaled = unscaled.Mul(decimal128.GetScaleMultiplier(count))
		}
		unscaled, word, count = unscaled.Add(decimal128.FromU64(word)), 0, 0
	}
	add := func(digit byte) {
		if word, count = word*10+uint64(digit-'0'), count+1; count == wordDigits {
			flush()
		}
	}
	for _, digit := range n.whole {
		add(digit)
	}
	for _, digit := range n.fraction {
		add(digit)
	}
	for range n.exponent + scale {
		add('0')
	}
	if flush(); n.negative {
		return unscaled.Negate(), nil
	}
	return unscaled, nil
}

func parseInt(text []byte) (int64, error) {
	s := scanner{text: text}
	if n := s.sign() * s.digits(1, wordDigits); s.done() {
		return n, nil
	}
	n, err := parseDecimal(text, frame.MaxPrecision, 0)
	low := int64(n.LowBits())
	if err == nil && n != decimal128.FromI64(low) {
		err = errRange
	}
	return low, err
}

func parseUint(text []byte) (uint64, error) {
	n, err := parseDecimal(text, frame.MaxPrecision, 0)
	if err == nil && n.HighBits() != 0 {
		err = errRange
	}
	return n.LowBits(), err
}

func parseFloat(text []byte, bits int) (float64, error) {
	f, err := strconv.ParseFloat(string(text), bits)
	switch {
	case err != nil && errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil || len(text) > 2 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x'): // Go's hexadecimal form
		return 0, errNumber
	}
	return f, nil
}

// exactFloat refuses a number that a float does not print back.
func exactFloat(text []byte, bits int) error {
	f, err := parseFloat(text, bits)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return err
	}
	given, _ := parseNumber(text)
	// A 32-bit float that was widened on its way prints with the digits of a 64-bit one.
	for _, printed := range []int{bits, 64} {
		if back, _ := parseNumber(strconv.AppendFloat(nil, f, 'e', -1, printed)); back.equal(given) {
			return nil
		}
	}
	return errInexact
}

// exactInteger refuses an integer that a float only comes near, although that may print with its digits.
func exactInteger(text []byte, bits int) error {
	f, err := parseFloat(text, bits)
	if err == nil && strconv.FormatFloat(f, 'f', 0, 64) != string(text) {
		return errInexact
	}
	return err
}

func parseBool(text []byte) (bool, error) {
	truth, err := strconv.ParseBool(string(text))
	if err != nil {
		return false, errors.New("it is neither true nor false")
	}
	return truth, nil
}

// scanner reads text from its start. Once something is amiss, it is never done.
type scanner struct {
	text   []byte
	failed bool
}

func (s *scanner) done() bool { return !s.failed && len(s.text) == 0 }

func (s *scanner) at(c byte) bool { return len(s.text) > 0 && s.text[0] == c }

func (s *scanner) skip(c byte) bool {
	if !s.at(c) {
		return false
	}
	s.text = s.text[1:]
	return true
}

func (s *scanner) expect(c byte) { s.failed = !s.skip(c) || s.failed }

func (s *scanner) sign() int64 {
	if s.skip('-') {
		return -1
	}
	s.skip('+')
	return 1
}

// run takes the digits that come next.
func (s *scanner) run() (digits []byte) {
	end := 0
	for end < len(s.text) && s.text[end]-'0' <= 9 {
		end++
	}
	digits, s.text = s.text[:end], s.text[end:]
	return digits
}

// digits takes a number of least to most digits.
func (s *scanner) digits(least, most int) (n int64) {
	count := 0
	for ; count < len(s.text) && s.text[count]-'0' <= 9; count++ {
		n = n*10 + int64(s.text[count]-'0')
	}
	if s.text = s.text[count:]; count < least || count > most {
		s.failed = true
		return 0
	}
	return n
}
