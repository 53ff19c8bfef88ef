package stream_test

import (
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/stream"
)

const (
	lineSchema = `{"type": "record", "name": "Line", "namespace": "shop",
		"fields": [{"name": "due", "type": {"type": "int", "logicalType": "date"}}]}`
	orderSchema = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"},
		{"name": "lines", "type": {"type": "array", "items": "shop.Line"}},
		{"name": "at", "type": ["null", {"type": "long", "logicalType": "timestamp-nanos"}]},
		{"name": "sum", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": SCALE}}]}`
	orders = `inputs:
  - table: orders
    topic: shop.orders
    vertices:
      o: {label: Order, key: [id], properties: [at, sum, {key: $key}]}
      d: {label: Day, key: {day: "lines[].due"}}
    edges: [{type: DUE, from: o, to: d}]`
)

// ordering writes orders in Avro.
type ordering struct {
	*keeping
	registry *srfake.Registry
}

func newOrdering(t *testing.T, text string) ordering {
	o := ordering{newKeeping(t, 1, text), srfake.New()}
	t.Cleanup(o.registry.Close)
	o.useRegistry(o.registry.URL())
	_, _, err := o.registry.RegisterSchema("line", sr.Schema{Schema: lineSchema})
	must(t, err)
	return o
}

func (o ordering) order(id int64, at any, sum string) *kgo.Record {
	var cache avro.SchemaCache
	_, fraction, _ := strings.Cut(sum, ".")
	text := strings.Replace(orderSchema, "SCALE", fmt.Sprint(len(fraction)), 1)
	_, noLine := cache.Parse(lineSchema)
	schema, err := cache.Parse(text)
	must(o, errors.Join(noLine, err))
	exact, _ := new(big.Rat).SetString(sum)
	data, err := schema.Encode(map[string]any{"id": id, "at": at, "sum": exact, "lines": []any{map[string]any{"due": int32(id)}}})
	must(o, err)
	return &kgo.Record{
		Topic: "shop.orders", Key: register(o, o.registry, `"string"`, []byte{2, 'a' + byte(id)}),
		Value: register(o, o.registry, text, data, sr.SchemaReference{Name: "shop.Line", Subject: "line", Version: 1}),
	}
}

const dueOrders = "MATCH (o:Order)-->(d) RETURN o.key, o.at, o.sum, d.day"

func TestAvro(t *testing.T) {
	o := newOrdering(t, orders)
	produce(t, o.broker, o.order(1, nil, "1.50"))
	o.run(stream.Config{}, 1, 0)
	produce(t, o.broker, o.order(2, time.Unix(1, 2), "-0.01"))
	o.run(stream.Config{}, 1, 0)
	o.answers(dueOrders, `["b",null,1.50,"1970-01-02"]`, `["c","1970-01-01T00:00:01.000000002Z",-0.01,"1970-01-03"]`)
	o.sameAs(o.cluster)

	tables, err := o.cluster.Frames(t.Context(), frame.Selection{Tables: []string{"shop.orders"}})
	must(t, err)
	for name, want := range map[string]string{"id": "int", "at": "datetime", "at_nanos": "int", "sum": "decimal(9,2)", "lines": "json"} {
		if c, _ := tables[0].Column(name); c.Type.String() != want {
			t.Errorf("%s is of type %s, want %s", name, c.Type, want)
		}
	}

	cut, unknown := o.order(3, nil, "1.00"), o.order(4, nil, "1.00")
	cut.Value, unknown.Value[2] = cut.Value[:7], 9
	produce(t, o.broker, cut, unknown, o.order(5, nil, "0.125"))
	o.run(stream.Config{MaxRejects: unlimited}, 3, 2)
	contains(t, o.dead.String(), "not valid Avro for its schema", "lacks its schema")
	o.answers("MATCH (o:Order {id: 5}) RETURN o.sum", "[0.125]")
}

func TestRegistryThatFailsSetsNothingAside(t *testing.T) {
	o := newOrdering(t, orders)
	produce(t, o.broker, o.order(1, nil, "1.50"))
	for status, want := range map[int]string{http.StatusServiceUnavailable: "the status 503", http.StatusUnauthorized: "SCHEMA_REGISTRY_PASSWORD"} {
		o.registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(status); return true })
		o.fails(stream.Config{MaxRejects: unlimited, Retries: new(0)}, want)
		o.registry.ClearInterceptors()
	}
	o.run(stream.Config{}, 1, 0)
}

func TestKeyedAvroWhoseTypeWidens(t *testing.T) {
	o := newOrdering(t, strings.Replace(orders, "    vertices", "    changes: keyed\n    vertices", 1))
	produce(t, o.broker, o.order(1, nil, "1.50"), o.order(2, nil, "2.50"))
	o.catchUp()
	produce(t, o.broker, &kgo.Record{Topic: "shop.orders", Key: o.order(2, nil, "2.50").Key})
	o.steps(dueOrders, `["b",null,1.50,"1970-01-02"]`)
	produce(t, o.broker, o.order(3, nil, "0.125"))
	o.catchUp("another type")
	o.answers(dueOrders, `["b",null,1.500,"1970-01-02"]`, `["d",null,0.125,"1970-01-04"]`)
}
