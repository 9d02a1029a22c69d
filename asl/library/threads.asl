// The Threads family.
