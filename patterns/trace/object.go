package trace

import (
	"encoding/json"
	"fmt"
	"strings"
)

// maxDepth bounds how far a dotted name leads into nested objects.
const maxDepth = 4

// An object is a line of JSON as a row of a table. A nested object's keys
// follow its own, after a dot. Unlike a map, it keeps a key that is given twice.
type object struct {
	keys []string
	// values are as written, except that a string has no quotes and null is empty.
	values []string
}

func (o *object) parse(line string) error {
	o.keys, o.values = o.keys[:0], o.values[:0]
	if line[0] != '{' {
		return fmt.Errorf("%s is not a JSON object; write one request a line", quote(line))
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	if err := o.addMembers(decoder, line, "", 1); err != nil || decoder.InputOffset() < int64(len(line)) {
		// Unmarshal words the fault better than the decoder's tokens do.
		return notJSON(line, json.Unmarshal([]byte(line), &struct{}{}))
	}
	return nil
}

func notJSON(line string, cause error) error {
	return fmt.Errorf("%s is not valid JSON (%w); write one whole request a line", quote(line), cause)
}

// addMembers reads an object from its opening brace to its closing one.
func (o *object) addMembers(decoder *json.Decoder, line, prefix string, depth int) error {
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		rest := strings.TrimLeft(line[decoder.InputOffset():], ": \t")
		var value jsonValue
		if strings.HasPrefix(rest, "{") && depth < maxDepth {
			value, err = "{...}", o.addMembers(decoder, line, prefix+key+".", depth+1)
		} else {
			err = decoder.Decode(&value)
		}
		if err != nil {
			return err
		}
		o.keys, o.values = append(o.keys, prefix+key), append(o.values, string(value))
	}
	_, err := decoder.Token()
	return err
}

// jsonValue leaves a number as it was written, since a float64 would round it.
type jsonValue string

func (v *jsonValue) UnmarshalJSON(value []byte) error {
	switch {
	case string(value) == "null":
		*v = ""
	case value[0] == '"' && len(value) > len(`""`):
		return json.Unmarshal(value, (*string)(v))
	default:
		*v = jsonValue(value)
	}
	return nil
}

func (v jsonValue) cell(name string) cell {
	if v == "" {
		return cell{}
	}
	return cell{name, string(v)}
}
