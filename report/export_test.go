package report

// Normalized is what WriteJSON makes of a report before encoding it.
var Normalized = (*Report).normalized
