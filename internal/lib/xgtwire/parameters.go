package xgtwire

import (
	"fmt"
	"math"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// Parameters gives a query's parameters the form that xGT takes. It has no null,
// empty or nested list, or map, and does not tell a list of one from its item.
func Parameters(params map[string]any) (map[string]*xgtpb.ParameterValue, error) {
	sent := map[string]*xgtpb.ParameterValue{}
	for name, v := range params {
		list, isList := v.([]any)
		if !isList || len(list) == 0 {
			list = []any{v}
		}
		sent[name] = &xgtpb.ParameterValue{}
		for _, item := range list {
			p := parameter(item)
			if p == nil {
				return nil, frame.Errorf(frame.ErrUnsupported,
					"xGT does not accept the parameter $%s = %s: give a boolean, a number, text, a time in microseconds, or a list of them", name, value.Brief(v))
			}
			sent[name].Value = append(sent[name].Value, p)
		}
	}
	return sent, nil
}

func parameter(v any) *xgtpb.Parameter {
	if timed, ok := v.(interface{ Nanosecond() int }); ok && timed.Nanosecond()%1000 != 0 || OnCalendar(v) {
		return nil
	}
	switch v := v.(type) {
	case bool:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_BoolValue{BoolValue: v}}
	case int:
		return parameter(int64(v))
	case uint64:
		if v <= math.MaxInt64 {
			return parameter(int64(v))
		}
	case int64:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_IntValue{IntValue: v}}
	case float32:
		return parameter(float64(v))
	case float64:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_FloatValue{FloatValue: v}}
	case string:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_StringValue{StringValue: v}}
	case value.Date:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_DateValue{DateValue: &xgtpb.Date{Value: v.String()}}}
	case value.LocalTime:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_TimeValue{TimeValue: &xgtpb.Time{Value: v.Format(time.TimeOnly) + fraction(v.Nanosecond())}}}
	case value.LocalDateTime:
		return &xgtpb.Parameter{
			Value: &xgtpb.Parameter_DatetimeValue{DatetimeValue: &xgtpb.DateTime{Value: v.Format(time.DateTime) + fraction(v.Nanosecond())}},
		}
	case value.DateTime:
		return parameter(v.Time)
	case time.Time:
		return parameter(value.LocalDateTime{Time: v.UTC()})
	case value.Duration:
		return &xgtpb.Parameter{Value: &xgtpb.Parameter_DurationValue{DurationValue: &xgtpb.Duration{Value: pythonDuration(v)}}}
	}
	return nil
}

func fraction(nanos int) string {
	if nanos == 0 {
		return ""
	}
	return fmt.Sprintf(".%06d", nanos/1000)
}

func pythonDuration(d value.Duration) string {
	const day = 86_400
	seconds := (d.Seconds%day + day) % day
	clock := fmt.Sprintf("%d:%02d:%02d%s", seconds/3600, seconds/60%60, seconds%60, fraction(d.Nanos))
	switch days := (d.Seconds - seconds) / day; days {
	case 0:
		return clock
	case 1, -1:
		return fmt.Sprint(days, " day, ", clock)
	default:
		return fmt.Sprint(days, " days, ", clock)
	}
}

// ParameterValues reads a query's parameters. It passes each that has a single item, and so may or may not be a list, through lone.
func ParameterValues(sent map[string]*xgtpb.ParameterValue, lone func(any) any) (map[string]any, error) {
	params := map[string]any{}
	for name, items := range sent {
		list := make([]any, len(items.GetValue()))
		for i, item := range items.GetValue() {
			var err error
			if list[i], err = parameterValue(item); err != nil {
				return nil, frame.Errorf(frame.ErrUsage, "the parameter $%s: %w", name, err)
			}
		}
		if params[name] = list; len(list) == 1 {
			params[name] = lone(list[0])
		}
	}
	return params, nil
}

func parameterValue(p *xgtpb.Parameter) (any, error) {
	switch v := p.GetValue().(type) {
	case *xgtpb.Parameter_BoolValue:
		return v.BoolValue, nil
	case *xgtpb.Parameter_IntValue:
		return v.IntValue, nil
	case *xgtpb.Parameter_FloatValue:
		return v.FloatValue, nil
	case *xgtpb.Parameter_StringValue:
		return v.StringValue, nil
	case *xgtpb.Parameter_IpaddressValue:
		return v.IpaddressValue.GetValue(), nil
	case *xgtpb.Parameter_DateValue:
		return Coerce(v.DateValue.GetValue(), frame.Date.Type())
	case *xgtpb.Parameter_TimeValue:
		return Coerce(v.TimeValue.GetValue(), frame.LocalTime.Type())
	case *xgtpb.Parameter_DatetimeValue:
		return Coerce(v.DatetimeValue.GetValue(), frame.LocalDateTime.Type())
	case *xgtpb.Parameter_DurationValue:
		return Coerce(v.DurationValue.GetValue(), frame.Duration.Type())
	}
	return nil, frame.Errorf(frame.ErrUnsupported, "its type is not implemented")
}
