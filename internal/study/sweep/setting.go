package sweep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Setting is one value of a key. A key has numbers or words, and never both.
type Setting struct {
	Key string
	// Number is in bytes for a size, and in bytes a second for background_rate.
	Number float64
	// Word is empty for a variable that is unset.
	Word string
	// mask stands in for a Word that may be secret.
	mask string
}

// key needs a setting that was parsed, or read from a result.
func (s Setting) key() key {
	k, _ := keyNamed(s.Key)
	return k
}

// value is as a user would type it.
func (s Setting) value() string {
	switch k := s.key(); {
	case k.isVariable() && s.Word == "":
		return "(unset)"
	case k.word != nil:
		return s.shownWord()
	case s.Number == 0:
		return none
	default:
		return k.format(s.Number)
	}
}

func (s Setting) shownWord() string { return cmp.Or(s.mask, s.Word) }

func (s Setting) String() string { return s.Key + "=" + s.value() }

// Settings are in the order of the --vary flags. In JSON they are one object.
type Settings []Setting

func (s Settings) String() string {
	var words []string
	for _, setting := range s {
		words = append(words, setting.String())
	}
	return strings.Join(words, " ")
}

func (s Settings) where(keep func(key) bool) Settings {
	return slices.DeleteFunc(slices.Clone(s), func(each Setting) bool { return !keep(each.key()) })
}

// MarshalJSON keeps the order, and masks a variable that may be secret.
func (s Settings) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, setting := range s {
		value, err := json.Marshal(setting.Number)
		if setting.key().word != nil {
			value, err = json.Marshal(setting.shownWord())
		}
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", setting.Key, value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// UnmarshalJSON refuses a key or a value that no sweep has.
func (s *Settings) UnmarshalJSON(document []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return errors.New("settings is not an object")
	}
	for *s = nil; decoder.More(); {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		k, err := keyNamed(fmt.Sprint(name))
		setting := Setting{Key: k.name}
		switch {
		case err != nil:
		case k.word != nil:
			err = decoder.Decode(&setting.Word)
		default:
			err = decoder.Decode(&setting.Number)
		}
		if err == nil && (setting.Number < 0 || setting.Number == 0 && k.word == nil && !k.optional) {
			err = errors.New("not above zero")
		}
		if err != nil {
			return fmt.Errorf("the setting %q: %w", name, err)
		}
		*s = append(*s, setting)
	}
	return nil
}

func byNumber(a, b Setting) int { return cmp.Compare(a.Number, b.Number) }
