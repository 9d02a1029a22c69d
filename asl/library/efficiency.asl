// The efficiencies, and the breakdown of core time.
