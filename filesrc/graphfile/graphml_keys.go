package graphfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// maxDefaultBytes is for the defaults of all keys together, which each element may repeat.
const maxDefaultBytes = 64 << 10

// key is GraphML's declaration of an attribute.
type key struct {
	id, domain, name, typeName string
	// list is APOC's mark on text that is a list in JSON, and graphics says that the data is yEd's own.
	list, graphics bool
	fallback       *string
}

// The domains, as indexes.
const (
	ofNodes = iota
	ofEdges
)

var domains = [...]string{ofNodes: "node", ofEdges: "edge"}

func (k *key) isFor(domain int) bool { return k.domain == domains[domain] || k.domain == "all" }

func (x *xmlPass) readKey() error {
	if x.settled || x.Offset() < x.keysEnd {
		return x.Skip()
	} else if len(x.keyOrder) == maxProperties {
		return tooMany(x.Line(), maxProperties, "keys")
	}
	attr := func(name string) string {
		text, _ := x.Attr(name)
		return strings.Clone(text)
	}
	k := &key{
		id: attr("id"), domain: cmp.Or(attr("for"), "all"), name: cmp.Or(attr("attr.name"), attr("id")),
		typeName: strings.ToLower(attr("attr.type")), list: attr("attr.list") != "", graphics: attr("yfiles.type") != "",
	}
	for {
		if err := x.nextTag(); err != nil {
			return err
		} else if x.End {
			break
		}
		isDefault := x.Name == "default"
		text, plain, err := x.content()
		if text = strings.Clone(text); err != nil {
			return err
		} else if isDefault && plain && text != "" { // yEd gives many an empty one
			k.fallback = &text
		}
	}
	x.keys[k.id], x.keyOrder, x.keysEnd = append(x.keys[k.id], k), append(x.keyOrder, k), x.Offset()+1
	x.lateKeys = x.lateKeys || x.next > 0
	return nil
}

// role is what a program means by an attribute of some name, beside a property.
type role int

const (
	noRole role = iota
	// chosen is the one that an option names, and tinkerPop has a label or a type as TinkerPop writes it.
	chosen
	tinkerPop
	// listsLabels has them as APOC does. A caption is what viewers show, which for APOC's edges is the type.
	listsLabels
	caption
	// echo may repeat the labels or the type.
	echo
)

var roles = [...]map[string]role{
	ofNodes: {"labelV": tinkerPop, "labels": listsLabels, "label": caption, "TYPE": echo},
	ofEdges: {"labelE": tinkerPop, "label": caption, "TYPE": echo, "Edge Label": echo},
}

// keyTypes has GraphML's names for types, and Gephi's. A float is read as a double, since NetworkX writes NumPy's doubles as floats.
var keyTypes = map[string]frame.Type{
	"boolean": boolType, "bool": boolType, "int": intType, "integer": intType, "long": intType, "short": intType, "byte": intType,
	"biginteger": intType, "float": floatType, "double": floatType,
}

func typeOfKey(name string) frame.Type { return cmp.Or(keyTypes[name], textType) }

// columns are the attributes of nodes, or of edges.
type columns struct {
	// byKey has nil for yEd's graphics.
	byKey    map[string]*attribute
	defaults []datum
}

// columnsOf works out the defaults before the first element that needs them.
func (x *xmlPass) columnsOf(domain int) (*columns, error) {
	c := &x.columns[domain]
	if c.byKey != nil {
		return c, nil
	} else if x.settled {
		return nil, errAgain
	}
	c.byKey = map[string]*attribute{}
	size := 0
	for _, k := range x.keyOrder {
		if k.fallback == nil || !k.isFor(domain) || k.graphics {
			continue
		} else if size += len(*k.fallback); size > maxDefaultBytes {
			return nil, badData(0, "the defaults of its keys are larger than %d KiB", maxDefaultBytes>>10)
		}
		a, err := x.attribute(x.Line(), x.declarationOf(k, domain))
		if err != nil {
			return nil, err
		}
		// NetworkX gives a default to the key for each type that its attribute has.
		d, earlier := datum{attribute: a, text: *k.fallback}, slices.IndexFunc(c.defaults, func(d datum) bool { return d.name == a.name })
		if earlier < 0 {
			c.defaults = append(c.defaults, d)
		} else if _, _, misfit := new(valuer).own(&c.defaults[earlier]); misfit != nil {
			c.defaults[earlier] = d
		}
	}
	return c, nil
}

// attributeOf finds the attribute of a key that is used for the first time.
func (x *xmlPass) attributeOf(id string, domain int) (a *attribute, err error) {
	if x.settled {
		return nil, errAgain
	} else if len(x.columns[domain].byKey) == maxProperties {
		return nil, tooMany(x.Line(), maxProperties, "keys")
	}
	// APOC gives the keys of nodes and of edges the same ids, and declares none for a property of several types.
	keys := slices.DeleteFunc(slices.Clone(x.keys[id]), func(k *key) bool { return !k.isFor(domain) })
	if len(keys) == 0 && !x.ofNeo4j {
		keys = x.keys[id]
	}
	k := &key{name: id}
	if len(keys) > 0 {
		k = keys[0]
	}
	d := x.declarationOf(k, domain)
	if len(keys) == 0 || slices.ContainsFunc(keys, func(other *key) bool { return typeOfKey(other.typeName) != typeOfKey(k.typeName) }) {
		d.form, d.holds = guessed, frame.Type{}
	}
	if !k.graphics {
		a, err = x.attribute(x.Line(), d)
	}
	x.columns[domain].byKey[strings.Clone(id)] = a
	return a, err
}

func (g *graphML) declarationOf(k *key, domain int) declaration {
	d := declaration{name: k.name, holds: typeOfKey(k.typeName), role: roles[domain][k.name]}
	if k.name == g.chosenFor(domain) && k.name != "" {
		d.role = chosen
	}
	if k.list || k.typeName == "" && g.ofNeo4j || k.typeName == "bigdecimal" {
		d.form, d.holds = guessed, frame.Type{}
	}
	if g.catalog == nil {
		return d
	}
	if m, listed := g.catalog.Attributes[domain][k.name]; listed {
		if d.name = m.Property; d.holds == typeOfKey(KeyType(m.Type)) { // and so no one has given it another
			d.holds = m.Type
		}
	} else if g.catalog.hasProperty(domain, k.name) { // as Gephi adds its own size beside one that had to make way
		d.name += typeOfKey(k.typeName).Suffix()
	}
	return d
}

func (g *graphML) chosenFor(domain int) string {
	return [...]string{ofNodes: g.config.LabelFrom, ofEdges: g.config.TypeFrom}[domain]
}

// checkChosen refuses an option that names an attribute which the file lacks.
func (g *graphML) checkChosen() error {
	for domain := range domains {
		var names []string
		for _, k := range g.keyOrder {
			if k.isFor(domain) && !k.graphics {
				names = append(names, k.name)
			}
		}
		for d := range g.attributes {
			if d.role == chosen {
				names = append(names, d.name)
			}
		}
		if name := g.chosenFor(domain); name != "" && name != None && !slices.Contains(names, name) {
			return badUsage("%s", kit.Unknown("attribute of "+domains[domain]+"s", name, names))
		}
	}
	return nil
}
