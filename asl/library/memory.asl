// What memory management costs.
