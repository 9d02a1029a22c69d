// Uses every kind of declaration and operation, for the tests that damage sources and encodings.

/// A property may come before the one
/// that it refines.
PROPERTY Narrow(Item i) REFINES Wide {
    severity: MAX((big) -> i.n / 10, (small) -> 1%);
    condition: (big) i.n > 7 OR (small) i.n < 3 AND NOT i.gap != 0
};

OBSERVATION PROPERTY Wide(Box b) FAMILY Boxes {
    LET total = SUM(i.time WHERE i IN b.items AND i.n >= 2);
    LET unused = b.bytes;
        half = total / 2;
    IN
    CONDITION:  half > long AND total - half <= total AND FORALL(i IN b.items : i.box == b);
    CONFIDENCE: MIN(1, ABS(-SQRT(FLOOR(twice(b.in)))), AVG(i.n WHERE i IN b.items) * STDEV(i.n WHERE i IN b.items));
    SEVERITY:   b.stay / run.time + COUNT(b.items) + COUNT(i WHERE i IN b.items);
    CAUSE:      b.stay_cause;
    ADVICE:     "{label(ARGMAX(i BY i.n WHERE i IN b.items))} is {b.colour}: {0.5:%} of {rate(b)}";
    SUPERSEDED: LET names = {i.name WHERE i IN b.items} IN
                IF KNOWN(UNIQUE(names)) THEN EXISTS(n IN names : n == "a")
                ELSE MAX(i.n WHERE i IN b.items) == MIN(i.n WHERE i IN b.items)
                     OR ARGMIN(i.n BY i.time WHERE i IN b.items) < 0;
}

//// This is a ruler, and no doc.
pattern stay(Message m) at m.send {
    LET c = m.send; IN
    VALUE: c.leave - c.enter; /// Nor is this.
    CAUSE: c;
}

class Crate extends Box {
    /// Of a class that is named like a keyword.
    Function function by samples;
    Cause cause by causes
}

TEMPLATE Grown(Thing t, NUMBER factor) {
    CONDITION: t.time > factor * EARLIER(t.time) AND CONTAINS(t.name, "x");
    TUNE:      THREADS IN {1, factor}, BIND IN {"close"};
}

function Cause blame(Function f, Crate crate) = crate.cause;
