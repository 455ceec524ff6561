package compatibility

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// documents finds the Go type of each JSON document by fields that only it has,
// so that the type is free to move and to change its name.
var documents = map[string][]string{
	"report":            {"schema_version", "world_size", "iterations_results", "warmup"},
	"capacity":          {"slo_ms", "configs"},
	"compare":           {"verdict", "checks"},
	"doctor":            {"locked_memory", "problems"},
	"fit":               {"nic", "fragment_cost"},
	"generate-metadata": {"isl", "osl", "start_includes_queue"},
	"lint":              {"findings", "summaries"},
	"profile-metadata":  {"tp_size", "batch_size"},
	"sarif":             {"$schema", "runs"},
	"schedule":          {"world_size", "patterns", "ranks"},
	"sweep":             {"rounds", "points", "best"},
	"trace-event":       {"ph", "ts"},
	"version":           {"go_version", "libraries"},
}

// Types show the fields that only a GPU, a NIC or a failure would fill.
func TestReleasedJSONFieldsAreStillDeclared(t *testing.T) {
	t.Parallel()
	tree, err := source()
	must(t, err)
	structs, err := tree.structs()
	must(t, err)
	var facts []string
	for name, marks := range documents {
		matches := slices.DeleteFunc(slices.Clone(structs), func(s *types.Struct) bool { return !hasFields(s, marks) })
		if len(matches) == 0 {
			t.Errorf("no type has the fields %v of the %s document", marks, name)
			continue
		}
		// A type that embeds the document, or outgrows it, has its marks too.
		smallest := slices.MinFunc(matches, func(a, b *types.Struct) int { return len(jsonFields(a)) - len(jsonFields(b)) })
		facts = append(facts, describeFields(name+" ", smallest)...)
	}
	holdList(t, "json-fields.txt", facts)
}

type jsonField struct {
	name     string
	goType   types.Type
	optional bool
}

func hasFields(s *types.Struct, names []string) bool {
	missing := slices.Clone(names)
	for _, field := range jsonFields(s) {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == field.name })
	}
	return len(missing) == 0
}

// jsonFields puts an embedded struct's fields in its place, as JSON does.
func jsonFields(s *types.Struct) (fields []jsonField) {
	for i := range s.NumFields() {
		field := s.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		target, isPointer := dereference(field.Type())
		embedded, isStruct := target.Underlying().(*types.Struct)
		switch {
		case field.Embedded() && isStruct && name == "":
			for _, promoted := range jsonFields(embedded) {
				promoted.optional = promoted.optional || isPointer
				fields = append(fields, promoted)
			}
		case field.Exported() && name != "-":
			fields = append(fields, jsonField{cmp.Or(name, field.Name()), field.Type(), strings.Contains(options, "omit")})
		}
	}
	return fields
}

func dereference(t types.Type) (target types.Type, isPointer bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem(), true
	}
	return t, false
}

func describeFields(path string, s *types.Struct) (facts []string) {
	for _, field := range jsonFields(s) {
		facts = append(facts, describeValue(path+"."+field.name, field.goType, field.optional)...)
	}
	return facts
}

func describeValue(path string, t types.Type, optional bool) (facts []string) {
	t, nullable := dereference(t)
	kind := "any"
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		kind = basicKind(underlying)
	case *types.Struct:
		if types.TypeString(t, nil) == "time.Time" {
			kind = "string"
		} else {
			kind, facts = "object", describeFields(path, underlying)
		}
	case *types.Map:
		kind, facts = "object", describeValue(path+".*", underlying.Elem(), false)
	case *types.Slice:
		// The only bytes in a document are raw JSON.
		if !types.Identical(underlying.Elem(), types.Typ[types.Byte]) {
			kind, facts = "array", describeValue(path+"[]", underlying.Elem(), false)
		}
	case *types.Array:
		kind, facts = "array", describeValue(path+"[]", underlying.Elem(), false)
	}
	if optional {
		kind += " or absent"
	} else if nullable {
		kind += " or null"
	}
	return append(facts, path+": "+kind)
}

func basicKind(t *types.Basic) string {
	switch {
	case t.Info()&types.IsBoolean != 0:
		return "boolean"
	case t.Info()&types.IsInteger != 0:
		return "integer"
	case t.Info()&types.IsFloat != 0:
		return "number"
	default:
		return "string"
	}
}
