// The data model of the language's tests. The comments give the values of the made-up Box.

GLOBAL Box run;                 // unknown
ENUM Colour { Red, Green, Blue }

CLASS Thing {
    TEXT name BY census;        // "box"; the items: "a", "b", "c", "a"
    TIME time BY census;        // 1.5 s; the items: 1 s, 2 s, 3 s, 4 s
}

CLASS Box EXTENDS Thing {
    BYTES bytes BY census;      // 3 KiB
    NUMBER in BY census;        // 7
    Colour colour BY census;    // Green
    Item first BY census;
    SETOF Item items BY census;
    SETOF Item none BY census;  // empty
    // These are unknown.
    NUMBER u BY census;
    BOOL maybe BY census;
    Item lost BY census;
    SETOF Item missing BY census;
}

CLASS Item EXTENDS Thing {
    NUMBER n BY census;         // 2, 8, 8, 6
    NUMBER gap BY census;       // 0, unknown, 2, 3
    Box box BY census;
}

CLASS Process {}
CLASS Cause {}
CLASS Function {}

EVENT Call AT Box { TIME enter BY events; TIME leave BY events; }
EVENT Message { Call send BY events; BYTES bytes BY events; }

CONST TIME long = 2 * short;
CONST TIME short = 5 ms;
FUNCTION NUMBER twice(NUMBER x) = x + x;
FUNCTION TEXT label(Thing t) = "<{t.name}>";
FUNCTION BYTES/TIME rate(Box b) = b.bytes / b.time;
