// What the search itself takes to be large or small. Shares are of the run's core time.

/// A property is reported when its total reaches this. --threshold takes its place there, but
/// expressions still read this value.
CONST NUMBER report_threshold = 5%;

/// The places of a reported property are listed down to this.
CONST NUMBER place_threshold = 1%;

/// While the program runs, a place is worth an experiment from here.
CONST NUMBER refine_threshold = 0.2%;

/// A finding names the ranks that lose at least this much of what the worst one loses. The same
/// goes for the ranks of a cause.
CONST NUMBER rank_threshold = 20%;

/// A function is named as a cause when it explains this much of the wait.
CONST NUMBER cause_threshold = 25%;

/// Of a step with more ranks than this, the agents send sums. Only the extreme ranks are then
/// followed singly, and a sample of about so many, whose calls speak for the others.
CONST NUMBER most_single_ranks = 2048;
CONST NUMBER sampled_ranks = 32;
