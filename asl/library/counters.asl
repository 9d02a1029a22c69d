// The Counters family.
