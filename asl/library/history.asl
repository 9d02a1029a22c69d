// A run against another of the same program, and the rules of a nightly campaign.

EXTEND Run {
    /// The most threads that the ranks of one step have.
    NUMBER cores BY census;
}

/// A run is slower than another from this excess.
CONST NUMBER least_slowdown = 7%;

/// A campaign judges an application once it has so many earlier nights.
CONST NUMBER nightly_nights = 5;
/// A slowdown must stand out from the noise by so many standard errors.
CONST NUMBER nightly_certainty = 2.7;
/// It reruns whatever may be a slowdown of this size, up to so many runs in one night.
CONST NUMBER nightly_sensitivity = 15%;
CONST NUMBER nightly_runs = 9;

FUNCTION TIME run_growth(Run r) = r.core_time - EARLIER(r.core_time);

FUNCTION BOOL is_slower(Run r) =
    r.cores == EARLIER(r.cores) AND run_growth(r) > least_slowdown * EARLIER(r.core_time);

FUNCTION TIME slowest_in(Function f) = MAX(spent_in(r) / r.process.threads WHERE r IN f.ranks);
FUNCTION TIME earlier_in(Function f) = or_none(EARLIER(spent_in(f)));
FUNCTION TIME growth_of(Function f) = spent_in(f) - earlier_in(f);

/// What a function gains on one rank, the others may lose by waiting.
FUNCTION TIME delay_by(Function f) =
    MIN(MAX(growth_of(f), (slowest_in(f) - or_none(EARLIER(slowest_in(f)))) * run.cores),
        run_growth(run));

/// Beyond three standard errors of its samples.
FUNCTION BOOL has_grown(Function f) =
    growth_of(f) > 0 s
    AND (f.samples == 0 OR growth_of(f) > 3 * f.time / SQRT(f.samples) OR f.time < f.blocked_time
         OR spent_in(f) > 1.5 * earlier_in(f));

/// The rest of the code has slowed down nearly as much, as it does on a slower machine.
FUNCTION BOOL slows_with_the_rest(Function f) =
    LET rest = SUM(spent_in(g) WHERE g IN f.step.functions) - spent_in(f);
        before = EARLIER(SUM(spent_in(g) WHERE g IN f.step.functions)) - earlier_in(f);
    IN KNOWN(before) AND earlier_in(f) > 0 s AND before > 25% * earlier_in(f)
       AND (rest - before) / before > alike_slowdown * growth_of(f) / earlier_in(f);

/// The run is slower than the one that it is compared with, and this function has grown.
PROPERTY Regression(Function f) FAMILY History {
    CONDITION:  is_slower(run) AND has_grown(f) AND delay_by(f) > cause_threshold * run_growth(run);
    CONFIDENCE: IF KNOWN(EARLIER(f.time)) THEN 0.85 ELSE 0.7;
    SEVERITY:   share_of_run(delay_by(f));
    RANKS:      {r.process WHERE r IN f.ranks AND spent_in(r) / r.process.threads > slowest_in(f) / 2};
    ADVICE:     IF KNOWN(EARLIER(f.time))
                THEN "it takes {spent_in(f)}, and took {earlier_in(f)}: look at what has changed in "
                     "it, in its input or in the libraries that it calls"
                ELSE "it takes {spent_in(f)}, and is new or was inlined before";
    SUPERSEDED: slows_with_the_rest(f);
}

/// Likewise for the time in MPI, where it is not the wait for code that has grown.
PROPERTY MpiRegression(MpiSite s) FAMILY History {
    LET before = or_none(EARLIER(s.time)); IN
    CONDITION:  is_slower(run) AND s.time - before > cause_threshold * run_growth(run);
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(MIN(s.time - before, run_growth(run)));
    ADVICE:     "it takes {s.time}, and took {before}: look at the calls and bytes, the MPI "
                "library, the network and the nodes";
    SUPERSEDED: SUM(delay_by(f) WHERE f IN s.step.functions AND has_grown(f)) > run_growth(run) / 2;
}

// Tests

TEST "a function that is slower on one rank is named, not the wait for it" {
    Run past { core_time = 8 s; cores = 2 }
    Run run { core_time = 10 s; cores = 2; EARLIER = past }
    Process rank { threads = 1 }
    Step old_step { functions = {old_solve, old_pack} }
    Step step { functions = {solve, pack}; EARLIER = old_step }
    Function old_part { time = 2 s; blocked_time = 0 s; process = rank }
    Function long_part { time = 3 s; blocked_time = 0 s; process = rank }
    Function old_solve { time = 4 s; blocked_time = 0 s; ranks = {old_part}; step = old_step }
    Function old_pack { time = 4 s; blocked_time = 0 s; ranks = {old_part}; step = old_step }
    Function solve { time = 5 s; blocked_time = 0 s; samples = 500; ranks = {old_part, long_part};
                     step = step; EARLIER = old_solve }
    Function pack { time = 4 s; blocked_time = 0 s; samples = 400; ranks = {old_part}; step = step;
                    EARLIER = old_pack }
    MpiSite wait { time = 1 s; step = step }
    EXPECT: SEVERITY(Regression(solve)) == 20%;
    EXPECT: NOT SUPERSEDED(Regression(solve)) AND NOT Regression(pack);
    EXPECT: MpiRegression(wait) AND SUPERSEDED(MpiRegression(wait));
}

TEST "a run that is no slower, or of another size, has no regression" {
    Run past { core_time = 10 s; cores = 2 }
    Run run { core_time = 20 s; cores = 4; EARLIER = past }
    Run same { core_time = 10.5 s; cores = 2; EARLIER = past }
    Function solve { time = 20 s; blocked_time = 0 s; samples = 2000 }
    EXPECT: NOT Regression(solve) AND NOT is_slower(same);
}
