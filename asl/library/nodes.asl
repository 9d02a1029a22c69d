// The nodes of a step, compared with each other.

/// A node that has ranks of the step. There are Nodes only where a step has several.
CLASS Node EXTENDS Place {
    SETOF Node ranks BY census;
    /// Its host name, or what Slurm calls it.
    TEXT name BY census;
    NUMBER rank_count BY census;
    /// The mean, and the least, of its ranks' time outside MPI.
    TIME computing BY census;
    TIME least_computing BY census;
    /// How far its idea of the engine's clock may be off. Shorter waits between nodes count as none.
    TIME clock_error BY census;
}

EXTEND Step {
    SETOF Node nodes BY census;
    /// The one whose `computing` is the median.
    Node typical_node BY census;
}

EXTEND Process {
    TEXT host BY census;
}

/// A node is slow when even its quickest rank takes so much longer than the typical node's mean.
CONST NUMBER slow_node_excess = 20%;
/// Functions are alike in their slowdown if each has at least this much of the whole's.
CONST NUMBER alike_slowdown = 60%;

FUNCTION TIME spent_in(Function f) = f.time + f.blocked_time;

/// The time outside MPI in which the node's ranks neither ran nor slept: they had no CPU.
FUNCTION TIME stalled_on(Node n) =
    AVG(MIN(r.process.queued_time / r.process.threads,
            MAX(computing(r.process)
                - SUM(spent_in(f) WHERE f IN r.process.functions) / r.process.threads, 0 s))
        WHERE r IN n.ranks);

FUNCTION TIME mean_on(Function f, Node n) =
    SUM(spent_in(r) WHERE r IN f.ranks AND KNOWN(r.process.host) AND r.process.host == n.name)
    / COUNT(n.ranks);

/// Likewise on the other nodes.
FUNCTION TIME mean_off(Function f, Node n) =
    (spent_in(f) - mean_on(f, n) * COUNT(n.ranks)) / (COUNT(f.step.processes) - COUNT(n.ranks));

/// More work makes some functions longer; a slow machine makes them all so.
FUNCTION BOOL slows_alike(Node n, NUMBER excess) =
    LET major = {f WHERE f IN n.step.functions AND spent_in(f) > place_threshold * n.step.core_time
                         AND mean_off(f, n) > 15% * n.step.typical_node.computing};
    IN COUNT(major) >= 2
       AND FORALL(f IN major : mean_on(f, n) > (1 + alike_slowdown * excess) * mean_off(f, n));

/// One node takes longer for its share than the others, which wait for it.
PROPERTY SlowNode(Node n) FAMILY Node {
    LET typical = n.step.typical_node;
        lag = n.computing - typical.computing;
        excess = lag / typical.computing;
        stalls = stalled_on(n) - or_none(stalled_on(typical) * (n.computing - stalled_on(n))
                                         / (typical.computing - stalled_on(typical)));
        slow = {m WHERE m IN n.step.nodes AND m.computing > typical.computing + lag / 2};
        lags = n.least_computing > (1 + slow_node_excess) * typical.computing
               AND n.rank_count <= typical.rank_count;
    IN
    CONDITION:  (held) lags AND stalls > lag / 2
                OR (alike) lags AND slows_alike(n, excess)
                OR (all) lags AND n.rank_count > 1 AND n.least_computing > n.computing - lag / 4;
    CONFIDENCE: IF held THEN 0.9 ELSE IF alike THEN 0.7 ELSE 0.5;
    SEVERITY:   share_of_run(lag * SUM(p.threads WHERE p IN n.step.processes) / COUNT(slow));
    RANKS:      {r.process WHERE r IN n.ranks};
    ADVICE:     IF held
                THEN "its ranks take {1 + excess} times as long as those of {typical.name}, as they "
                     "wait for a CPU: look for other processes or a CPU quota on {n.name}, or leave "
                     "it out with `--exclude={n.name}`"
                ELSE "{IF alike THEN "all main functions" ELSE "all its ranks"} take {1 + excess} "
                     "times as long as on {typical.name}: run with `--exclude={n.name}`. If the "
                     "same ranks are slow again they have more work; else have the node checked";
}

/// The most by which a node's clock may be off after its alignment.
FIGURE clock_alignment(Step t) IN nodes {
    CONDITION:  KNOWN(MAX(n.clock_error WHERE n IN t.nodes));
    VALUE:      MAX(n.clock_error WHERE n IN t.nodes);
    TITLE:      "aligned to within";
    GROUP:      "Clocks";
}

// Tests

TEST "a node is slow if its ranks have no CPU, but not if one rank has more work" {
    Run run { core_time = 12 s }
    Step step { core_time = 12 s; processes = {first, second, third}; typical_node = usual;
                nodes = {usual, busy, crowded}; functions = {work} }
    Function work { time = 8 s; blocked_time = 0 s; step = step; ranks = {short, long, held} }
    Function short { time = 2 s; blocked_time = 0 s; process = first }
    Function long { time = 4 s; blocked_time = 0 s; process = second }
    Function held { time = 2 s; blocked_time = 0 s; process = third }
    Process first { host = "a"; threads = 1; lifetime = 4 s; mpi_time = 2 s; queued_time = 0 s;
                    functions = {short} }
    Process second { host = "b"; threads = 1; lifetime = 4 s; mpi_time = 0 s; queued_time = 0 s;
                     functions = {long} }
    Process third { host = "c"; threads = 1; lifetime = 4 s; mpi_time = 0 s; queued_time = 2 s;
                    functions = {held} }
    Node usual { name = "a"; step = step; rank_count = 1; computing = 2 s; least_computing = 2 s;
                 process = first; ranks = {usual} }
    Node busy { name = "b"; step = step; rank_count = 1; computing = 4 s; least_computing = 4 s;
                process = second; ranks = {busy} }
    Node crowded { name = "c"; step = step; rank_count = 1; computing = 4 s; least_computing = 4 s;
                   process = third; ranks = {crowded} }
    EXPECT: SEVERITY(SlowNode(crowded)) == 25%;
    EXPECT: CONTAINS(ADVICE(SlowNode(crowded)), "--exclude=c");
    EXPECT: NOT SlowNode(busy) AND NOT SlowNode(usual);
}
