package text

import "testing"

func TestShortenCountsColumns(t *testing.T) {
	for text, want := range map[string]string{
		"123456789":                   "123456789",
		"1234567890":                  "123...890",
		"一二三四五":                       "一...四五",
		"e\u0301e\u0301e\u0301456789": "e\u0301e\u0301e\u0301456789",
	} {
		if got := Shorten(text, 9); got != want {
			t.Errorf("Shorten(%q, 9) = %q, want %q", text, got, want)
		}
	}
}
