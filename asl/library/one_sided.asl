// The One-sided family.
