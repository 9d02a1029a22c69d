// Exact counts of calls, and the quality of the code.

/// A function or a loop whose entries were counted: all the time if --focus names it, and else for
/// a few short windows.
CLASS Counted EXTENDS Place {
    SETOF Counted ranks BY census;
    BOOL is_focus BY entries;
    /// Calls of a function, but for those that were inlined. For a loop, how often it was begun.
    NUMBER entries BY entries;
    /// With --focus, in it and in what it calls, without MPI.
    TIME time BY samples;
}

EXTEND Function {
    /// Exact with --focus. Else it is scaled from windows in which its direct calls were counted,
    /// and can be off by a factor of five for calls of a few nanoseconds, which counting slows down.
    NUMBER calls BY entries;
    /// Its machine instructions; 0 if it has a loop, or was inlined.
    NUMBER straight_length BY code;
    /// Its own time, and that of the instructions next to its calls.
    TIME time_with_calls BY code;
}

EXTEND Code {
    /// The part of `time` in the user's code that was compiled without optimisation.
    TIME unoptimised_time BY code;
}

/// The exact count.
FIGURE focus_entries(Counted c) IN focus {
    CONDITION: c.is_focus;
    VALUE:     c.entries;
    TITLE:     "entries";
    GROUP:     "Focus";
}

/// From samples.
FIGURE focus_time(Counted c) IN focus {
    CONDITION: c.is_focus;
    VALUE:     c.time;
    TITLE:     "time";
    GROUP:     "Focus";
}

/// A function is tiny up to so many instructions, and so much time for each call.
CONST NUMBER tiny_function_length = 60;
CONST TIME tiny_function_time = 10 ns;
/// What a call costs, with the registers that it spoils and the vectorisation that it prevents: as
/// much as so many instructions, and at most so long.
CONST NUMBER call_length = 12;
CONST TIME longest_call_overhead = 5 ns;

/// A function that does next to nothing is called very often.
PROPERTY TinyFunctionCalls(Function f) FAMILY Node {
    CONDITION:  share_of_run(f.time) >= place_threshold AND f.unoptimised_time == 0 s
                AND f.straight_length > 0 AND f.straight_length <= tiny_function_length
                AND f.time / f.calls < tiny_function_time;
    CONFIDENCE: 0.8;
    SEVERITY:   share_of_run(MIN(f.time_with_calls * call_length / (call_length + f.straight_length),
                                 f.calls * longest_call_overhead));
    ADVICE:     "a function of {f.straight_length} instructions is called every few nanoseconds: "
                "let the compiler inline it, as in a header or with -flto, or give it a whole "
                "array in each call";
}

/// What optimisation is taken to save. It is often more.
CONST NUMBER optimisation_gain = 50%;

/// The code was compiled without optimisation.
PROPERTY UnoptimisedBuild(Function f) FAMILY Node {
    CONDITION:  f.unoptimised_time > 0 s;
    CONFIDENCE: 0.9;
    SEVERITY:   share_of_run(optimisation_gain * f.unoptimised_time);
    ADVICE:     "compile with -O2 or higher, which -g does not hinder, and search again: other "
                "findings may change";
}

// Tests

TEST "half of a function of twelve instructions is its call" {
    Run run { core_time = 10 s }
    Function tiny { time = 2 s; time_with_calls = 2 s; calls = 1e9; straight_length = 12;
                    unoptimised_time = 0 s }
    Function looping { time = 2 s; calls = 1e9; straight_length = 0; unoptimised_time = 0 s }
    EXPECT: SEVERITY(TinyFunctionCalls(tiny)) == 10%;
    EXPECT: NOT TinyFunctionCalls(looping);
}

TEST "optimisation is taken to save half" {
    Run run { core_time = 10 s }
    Function plain { unoptimised_time = 4 s }
    Function optimised { unoptimised_time = 0 s }
    EXPECT: SEVERITY(UnoptimisedBuild(plain)) == 20%;
    EXPECT: NOT UnoptimisedBuild(optimised);
}
