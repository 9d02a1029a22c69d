// Exact counts of calls, and the quality of the code.
