// The I/O family.
