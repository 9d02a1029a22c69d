// Each TEST here passes. The ones that must fail are in errors.txt.

// Properties over properties

PROPERTY Big(Item i) {
    LET share = i.n / 10; IN
    CONDITION:  share > 50%;
    CONFIDENCE: 0.8;
    SEVERITY:   share;
    ADVICE:     "shrink {i.name}";
}

PROPERTY BigAndSlow(Item i) REFINES Big { CONDITION: i.time > 1 s; SEVERITY: i.time / run.time }
PROPERTY AllBig(Box b) { CONDITION: FORALL(i IN b.items : Big(i)) }
PROPERTY Named(Item i) REFINES AllBig { CONDITION: i.name == "a" }
PROPERTY Long(Thing t) { CONDITION: t.time > long }
PROPERTY LongAndFull(Box b) REFINES Long { CONDITION: b.bytes > 0 }
PROPERTY Extreme(Item i) {
    CONDITION: (high) i.n > 7 OR (low) i.n < 3;
    SEVERITY:  MAX((high) -> 0.7, (low) -> 0.3);
}

TEST "a property gives its clauses where it holds" {
    Item i { n = 8; name = "a" }
    EXPECT: Big(i) AND CONDITION(Big(i));
    EXPECT: SEVERITY(Big(i)) == 0.8;
    EXPECT: confidence(Big(i)) == 0.8;
    EXPECT: ADVICE(Big(i)) == "shrink a";
    EXPECT: CONFIDENCE(Extreme(i)) == 1;
}

TEST "severity and confidence are 0 where it does not hold" {
    Item i { n = 5 }
    EXPECT: NOT Big(i) AND SEVERITY(Big(i)) == 0 AND CONFIDENCE(Big(i)) == 0;
    EXPECT: CONFIDENCE(Extreme(i)) == 0;
}

TEST "without evidence a property neither holds nor fails" {
    Item i {}
    Box b {}
    EXPECT: NOT KNOWN(Big(i)) AND NOT KNOWN(SEVERITY(Big(i))) AND NOT KNOWN(CONFIDENCE(Big(i)));
    EXPECT: NOT KNOWN(Big(b.lost));
}

TEST "a refinement holds only where its parent does" {
    Box run { time = 8 s }
    Item both { n = 8; time = 2 s }
    Item slow { n = 1; time = 2 s }
    Box brief { time = 1 ms; bytes = 1 B }
    Box lasting { time = 1 s; bytes = 1 B }
    EXPECT: BigAndSlow(both) AND SEVERITY(BigAndSlow(both)) == 25%;
    EXPECT: NOT BigAndSlow(slow) AND SEVERITY(BigAndSlow(slow)) == 0;
    EXPECT: LongAndFull(lasting) AND NOT LongAndFull(brief);
}

TEST "a parent about another class is not asked" {
    Item i { name = "a" }
    EXPECT: Named(i);
}

PROPERTY AnyHuge(Box b) { CONDITION: EXISTS(i IN b.items : Huge(i)) }
PROPERTY Huge(Item i) REFINES AnyHuge { CONDITION: i.n > 100 }

TEST "a parent may apply its refinement about another class" {
    Item i { n = 101 }
    Box b { items = {i} }
    EXPECT: Huge(i) AND AnyHuge(b);
}

TEST "properties are applied in aggregates, each time with their own LETs and labels" {
    Item x { n = 8; name = "x" }
    Item y { n = 2; name = "y" }
    Item z { n = 9; name = "z" }
    Box mixed { items = {x, y, z} }
    Box large { items = {x, z} }
    EXPECT: AllBig(large) AND NOT AllBig(mixed);
    EXPECT: COUNT(Big(i) WHERE i IN mixed.items) == 2;
    EXPECT: SUM(SEVERITY(Big(i)) WHERE i IN mixed.items) == 1.7;
    EXPECT: ARGMAX(i BY SEVERITY(Big(i)) WHERE i IN mixed.items) == z;
    EXPECT: SEVERITY(Extreme(x)) == 0.7 AND SEVERITY(Extreme(y)) == 0.3;
}

// Patterns applied to events

PATTERN stay(Call c) AT c { VALUE: c.leave - c.enter }
PATTERN bulky(Message m) AT m.send { CONDITION: m.bytes > 1 KiB; VALUE: stay(m.send); CAUSE: m.send }

TEST "a pattern gives its value, or 0 where its condition fails" {
    Call c { enter = 1 s; leave = 3 s }
    Message large { send = c; bytes = 1 MiB }
    Message small { send = c; bytes = 1 B }
    Message unweighed { send = c }
    EXPECT: stay(c) == 2 s AND CONDITION(stay(c));
    EXPECT: bulky(large) == 2 s AND CAUSE(bulky(large)) == c;
    EXPECT: bulky(small) == 0 AND NOT CONDITION(bulky(small));
    EXPECT: NOT KNOWN(bulky(unweighed));
}

TEST "a pattern's attribute can be made up" {
    Box b { stay = 2 s }
    EXPECT: b.stay == 2 s AND NOT KNOWN(b.bulky);
}

// Templates

TEMPLATE Exceeds(Thing t, TIME spent, TIME limit) {
    LET excess = spent - limit; IN
    CONDITION: excess > 0;
    SEVERITY:  excess / t.time;
    ADVICE:    "{t.name} is {excess} over";
}

PROPERTY Stays(Box b) = Exceeds(b, b.stay, 1 s);
PROPERTY Bulky(Box b) REFINES Stays = Exceeds(b, b.bulky, 0);
PROPERTY FirstIsSlow(Box limit) = Exceeds(limit, limit.first.time, limit.time / 2);

TEST "each instance of a template has its own arguments" {
    Box b { name = "b"; time = 10 s; stay = 3 s; bulky = 1 s }
    EXPECT: SEVERITY(Stays(b)) == 20%;
    EXPECT: SEVERITY(Bulky(b)) == 10%;
    EXPECT: ADVICE(Stays(b)) == "b is 2.0 s over";
}

TEST "an instance refines like any property" {
    Box b { stay = 1 s; bulky = 1 s }
    EXPECT: NOT Stays(b) AND NOT Bulky(b);
}

TEST "a subject may be named like a parameter of the template" {
    Item i { time = 7 s }
    Box b { time = 10 s; first = i }
    EXPECT: SEVERITY(FirstIsSlow(b)) == 20%;
}

// EARLIER

FUNCTION NUMBER share(Thing t) = t.time / run.time;
PROPERTY Grows(Item i) { LET n = i.n; IN CONDITION: n > 2 * EARLIER(n) }
PROPERTY NewlyBig(Item i) { CONDITION: Big(i) AND NOT EARLIER(Big(i)) }

TEST "EARLIER reads the counterparts of objects, and works LETs out anew" {
    Item first { n = 1 }
    Item second { n = 2; EARLIER = first }
    Item third { n = 8; EARLIER = second }
    EXPECT: EARLIER(third.n) == 2 AND EARLIER(EARLIER(third.n)) == 1;
    EXPECT: Grows(third) AND NOT Grows(second);
    EXPECT: NewlyBig(third) AND NOT NewlyBig(second);
    EXPECT: NOT KNOWN(EARLIER(first.n)) AND NOT KNOWN(Grows(first));
}

TEST "EARLIER reads the globals of the run before" {
    Box run { time = 10 s; EARLIER = before }
    Box before { time = 4 s }
    Item now { time = 1 s; EARLIER = past }
    Item past { time = 2 s }
    EXPECT: share(now) == 10% AND EARLIER(share(now)) == 50%;
    EXPECT: NOT KNOWN(EARLIER(EARLIER(run.time)));
}

TEST "EARLIER works inside and around aggregates" {
    Item old { n = 1 }
    Item gone { n = 20 }
    Item kept { n = 3; EARLIER = old }
    Item fresh { n = 5 }
    Box was { items = {old, gone} }
    Box b { items = {kept, fresh}; EARLIER = was }
    EXPECT: EARLIER(SUM(i.n WHERE i IN b.items)) == 21;
    EXPECT: SUM(i.n - EARLIER(i.n) WHERE i IN b.items AND KNOWN(EARLIER(i.n))) == 2;
}

// TUNE

PROPERTY Tunable(Box b) {
    CONDITION: TRUE;
    TUNE:      THREADS IN {1, b.in / 2, 1e6}, SCHEDULE IN {"static", "dynamic,{b.in}"};
}

TEST "TUNE is a line for each setting, with a tab before each value" {
    Box b { in = 8 }
    EXPECT: CONTAINS(TUNE(Tunable(b)), "THREADS	1	4	1000000");
    EXPECT: CONTAINS(TUNE(Tunable(b)), "SCHEDULE	static	dynamic,8");
}

// What cannot be computed is no finding, whichever way it is compared.

PROPERTY Dense(Box b) { CONDITION: b.bytes / b.in > 1 B; SEVERITY: 1 }
PROPERTY Sparse(Box b) { CONDITION: NOT b.bytes / b.in > 1 B; SEVERITY: 1 }
PROPERTY Uneven(Box b) { CONDITION: MAX(i.n WHERE i IN b.items) != AVG(i.n WHERE i IN b.items) }
PROPERTY Costly(Box b) { CONDITION: TRUE; SEVERITY: b.time / run.time }

TEST "division by zero is unknown" {
    Box run { time = 0 }
    Box b { bytes = 1 KiB; in = 0; time = 1 s }
    EXPECT: NOT KNOWN(Dense(b)) AND NOT KNOWN(Sparse(b)) AND NOT KNOWN(SEVERITY(Dense(b)));
    EXPECT: NOT KNOWN(SEVERITY(Costly(b)));
}

TEST "the extreme and the mean of an empty set are unknown" {
    Box b { items = {} }
    EXPECT: COUNT(b.items) == 0 AND NOT KNOWN(Uneven(b));
}

// The tests' own rules

TEST "a lone == between numbers allows a thousandth" {
    EXPECT: 1 / 3 == 0.3333;
    EXPECT: -1 s / 3 == -333.3 ms;
    EXPECT: NOT 1 / 3 == 0.3333;
}

TEST "objects may name each other in any order" {
    Box b { first = i; colour = Blue };
    Item i { box = b; n = twice(2); }
    EXPECT: b.first.box == b AND b.first.n == 4 AND b.colour == Blue
}
