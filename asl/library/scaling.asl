// How the regions of a program grow over runs at several sizes.

EXTEND Run {
    /// Of the smallest of those runs.
    NUMBER first_cores BY series;
    /// How many sizes there are, with this run's.
    NUMBER size_count BY series;
}

EXTEND Place {
    /// How long it holds the run up: a function by its time on the slowest rank, an MPI site by its
    /// time on the quickest. Other places have none.
    TIME pace BY series;
    /// That, in the smallest run.
    TIME first_pace BY series;
    /// What twice the cores multiply it by, from a fitted power law: 0.5 is perfect for a problem
    /// of fixed size.
    NUMBER doubling_factor BY series;
}

/// A region scales poorly when it takes so much longer than it ideally would.
CONST NUMBER scaling_excess = 30%;

/// If no notable function gets quicker with more cores, the problem is taken to grow with them.
FUNCTION BOOL scales_weakly(Step t) =
    LET all = SUM(f.first_pace WHERE f IN t.functions); IN
    NOT EXISTS(f IN t.functions : f.first_pace > 5% * all AND f.doubling_factor < 0.8);

FUNCTION TIME ideal_pace(Place p) =
    p.first_pace * (IF scales_weakly(p.step) THEN 1 ELSE run.first_cores / run.cores);

/// At eight times the cores.
FUNCTION TIME forecast(Place p) = p.pace * p.doubling_factor * p.doubling_factor * p.doubling_factor;

FUNCTION BOOL is_foreseen(Place p) =
    KNOWN(forecast(p)) AND p.first_pace > 0 s AND p.pace * run.cores >= place_threshold * run.core_time;

FUNCTION TIME forecast_of_step(Step t) =
    SUM(forecast(f) WHERE f IN t.functions AND is_foreseen(f))
    + SUM(forecast(s) WHERE s IN t.sites AND is_foreseen(s));

/// A region does not get quicker with more cores as the rest does.
PROPERTY PoorScaling(Place p) FAMILY Scaling {
    LET later = IF is_foreseen(p) THEN ", so about {forecast(p)} on {8 * run.cores}" ELSE ""; IN
    CONDITION:  KNOWN(p.pace) AND p.pace * run.cores >= refine_threshold * run.core_time
                AND p.pace > (1 + scaling_excess) * ideal_pace(p);
    CONFIDENCE: IF run.size_count > 2 THEN 0.85 ELSE 0.7;
    SEVERITY:   share_of_run((p.pace - ideal_pace(p)) * run.cores);
    ADVICE:     "it takes {p.first_pace} on {run.first_cores} and {p.pace} on {run.cores} "
                "cores{later}: divide its work among them, or use fewer";
}

/// A region's share of a run on eight times the cores, if it goes on growing as it has.
FIGURE forecast_share(Place p) IN scaling {
    CONDITION: is_foreseen(p) AND forecast(p) >= 10% * forecast_of_step(p.step);
    SHARE:     forecast(p) / forecast_of_step(p.step);
    TITLE:     "will take";
    GROUP:     "On {8 * run.cores} cores";
}

/// The first run's time over this one's, where the problem is taken to grow with the cores.
FIGURE weak_efficiency(Step t) IN scaling {
    CONDITION: SUM(f.first_pace WHERE f IN t.functions AND KNOWN(f.first_pace)) > 0 s
               AND scales_weakly(t);
    SHARE:     MIN(1, SUM(f.first_pace WHERE f IN t.functions) / SUM(f.pace WHERE f IN t.functions));
    TITLE:     "efficiency if the problem has grown with the cores; if not, nothing scales";
    GROUP:     "No speed-up";
}

// Tests

TEST "a serial part scales poorly beside one that is divided" {
    Run run { core_time = 8 s; cores = 4; first_cores = 1; size_count = 3 }
    Step step { functions = {divided, serial} }
    Function divided { step = step; first_pace = 4 s; pace = 1 s; doubling_factor = 0.5 }
    Function serial { step = step; first_pace = 1 s; pace = 1 s; doubling_factor = 1 }
    EXPECT: SEVERITY(PoorScaling(serial)) == 37.5%;
    EXPECT: NOT PoorScaling(divided);
}

TEST "where the problem grows with the cores, only what grows scales poorly" {
    Run run { core_time = 20 s; cores = 4; first_cores = 1; size_count = 3 }
    Step step { functions = {steady, growing} }
    Function steady { step = step; first_pace = 4 s; pace = 4 s; doubling_factor = 1 }
    Function growing { step = step; first_pace = 0.25 s; pace = 1 s; doubling_factor = 2 }
    EXPECT: SEVERITY(PoorScaling(growing)) == 15%;
    EXPECT: NOT PoorScaling(steady);
}
