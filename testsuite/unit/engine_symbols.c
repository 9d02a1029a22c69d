#include "agents/wire/system.h"
#include "engine/symbols.h"

#include "agents/wire/demangle.h"
#include "testsuite/unit/fixtures/workshop.h"

#define C_SOURCES "calls.c calls_main.c"

/* Frames are written innermost first as FUNCTION, FUNCTION:- for one with a file but no line, or
 * FUNCTION:MARK, where MARK is the first label or [mark] on the line in the source. */
struct expectation {
    const char *label;
    const char *site;   /* of the call to MPI_Barrier */
    const char *frames; /* NULL if they depend on the compiler */
};

/* Compiles in the fixtures' folder, so that the sources' paths are relative, and runs the result.
 */
static void build(const char *compiler, const char *sources)
{
    if (strncmp(compiler, "clang", strlen("clang")) == 0)
        skip_without("clang");
    shell("cd " FIXTURES
          " && %s %s -o $WORK/program $WORK/libmarks.so && $WORK/program >$WORK/marks",
          compiler, sources);
}

static uint64_t address_of(const char *label)
{
    FILE *file = fopen(work_path("marks").text, "r");
    char name[64], address[32];
    bool found = false;
    while (!found && fscanf(file, "%63s %31s", name, address) == 2)
        found = strcmp(name, label) == 0;
    fclose(file);
    assert_true(found);
    return strtoull(address, NULL, 16);
}

static void append_mark(char **text, const char *path, int line)
{
    char source[256] = "";
    assert_int_equal(*path, '/');
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    while (line-- > 0)
        assert_non_null(fgets(source, sizeof source, file));
    fclose(file);
    const char *mark = strchr(source, '[') ? strchr(source, '[') : strchr(source, '"');
    mark = mark ? mark + 1 : *source ? "unmarked" : "-";
    xappend(text, ":%.*s", (int)strcspn(mark, "]\" "), mark);
}

static void assert_frames(const char *expected, const struct source_frame *frames, size_t count)
{
    char *text = NULL, kept[256];
    for (size_t i = 0; i < count; i++) {
        xappend(&text, "%s%s", i ? " " : "", frames[i].function ? frames[i].function : "?");
        if (frames[i].path)
            append_mark(&text, frames[i].path, frames[i].line);
    }
    snprintf(kept, sizeof kept, "%s", text);
    free(text);
    assert_string_equal(kept, expected);
}

static void check(const char *file, const struct expectation *rows, size_t count)
{
    struct symbols *symbols = symbols_create();
    struct work_path path = work_path(file);
    struct binary binary = {path.text, NULL};
    for (const struct expectation *row = rows; row < rows + count; row++) {
        const struct source_frame *frames;
        uint64_t address = address_of(row->label);
        struct source_frame site = symbols_call_site(symbols, binary, address, "MPI_Barrier");
        assert_frames(row->site, &site, 1);
        size_t depth = symbols_frames(symbols, binary, address, &frames);
        assert_in_range(frames->start, 1, address - 1);
        if (row->frames)
            assert_frames(row->frames, frames, depth);
    }
    symbols_destroy(symbols);
}

static const struct expectation ANY_LEVEL[] = {
    {"plain", "run_calls:plain", "run_calls:plain"},
    {"chosen", "chosen:chosen", NULL},
    {"declared", "from_header:in_header", "run_calls:calls_declared"},
    {"tail", "tail:tail", NULL},
    {"chain", "last_link:chain", NULL},
    {"own_kind", "two_kinds:own_kind", NULL},
    {"other_unit", "other_unit:other_unit", NULL},
};

static void c_reads_the_same_at_any_level(void **state)
{
    static const struct expectation OPTIMISED[] = {
        {"chosen", "chosen:chosen", "chosen:chosen run_calls:calls_chosen"},
        {"two_ways", "two_ways:-", NULL},
    };
    build(*state, C_SOURCES);
    check("program", ANY_LEVEL, COUNT_OF(ANY_LEVEL));
    if (strstr(*state, "-O2"))
        check("program", OPTIMISED, COUNT_OF(OPTIMISED));
}

static void a_library_calls_itself_through_stubs(void **state)
{
    (void)state;
    shell("cd " FIXTURES " && cc -O2 -g -shared -fPIC " C_SOURCES " -o $WORK/libcalls.so");
    build("cc", "$WORK/libcalls.so -Wl,--no-as-needed");
    check("libcalls.so", ANY_LEVEL, COUNT_OF(ANY_LEVEL));
}

static void without_debug_information_functions_are_named(void **state)
{
    (void)state;
    static const struct expectation NAMED[] = {
        {"plain", "run_calls", "run_calls"},
        {"tail", "tail", "run_calls"},
        {"other_unit", "other_unit", "run_calls"},
    };
    static const struct expectation STRIPPED[] = {
        {"plain", "run_calls", "run_calls"},
        {"stopwatch", "?", "?"},
        {"tail", "?", "run_calls"},
    };
    build("cc -O2 -rdynamic", C_SOURCES);
    check("program", NAMED, COUNT_OF(NAMED));
    shell("strip $WORK/program");
    check("program", STRIPPED, COUNT_OF(STRIPPED));
}

static void a_separate_debug_file_must_match(void **state)
{
    static const struct expectation UNKNOWN[] = {{"plain", "?", "?"}};
    build(*state, C_SOURCES);
    shell("cd $WORK && mkdir -p .debug && objcopy --only-keep-debug program .debug/lines && "
          "objcopy --strip-all --add-gnu-debuglink=.debug/lines program");
    check("program", ANY_LEVEL, COUNT_OF(ANY_LEVEL));
    shell("cd " FIXTURES " && %s -O1 " C_SOURCES " $WORK/libmarks.so -o $WORK/.debug/lines",
          (const char *)*state);
    check("program", UNKNOWN, COUNT_OF(UNKNOWN));
}

static void cpp_names_are_qualified(void **state)
{
    static const struct expectation ROWS[] = {
        {"method", "physics::Grid::sweep:method", "physics::Grid::sweep:method"},
        {"scaled", "physics::scaled<double>:scaled", "physics::scaled<double>:scaled"},
        {"hidden", "physics::hidden:hidden",
         "physics::hidden:hidden physics::Grid::sweep:calls_hidden"},
        {"library", "main:calls_library", "main:calls_library"},
    };
    build(*state, "calls.cpp");
    check("program", ROWS, COUNT_OF(ROWS));
}

static void fortran_names_read_as_in_the_source(void **state)
{
    static const struct expectation ROWS[] = {
        {"program", "heat:program", NULL},
        {"module", "solver::step:module", NULL},
        {"region", "solver::step:region", "solver::step:region"},
        {"external", "relax:external", NULL},
    };
    static const struct expectation PLAIN[] = {
        {"module", "solver::step", NULL},
        {"region", "solver::step", NULL},
        {"external", "relax", NULL},
    };
    skip_without("gfortran");
    build(*state, "-fopenmp -J $WORK calls.f90");
    check("program", ROWS, COUNT_OF(ROWS));
    build(*state, "-g0 -fno-inline -fopenmp -J $WORK calls.f90");
    check("program", PLAIN, COUNT_OF(PLAIN));
}

static struct source_frame frame_at(struct symbols *symbols, const char *file, const char *build_id,
                                    const char *label)
{
    const struct source_frame *frames;
    struct work_path path = work_path(file);
    assert_true(symbols_frames(symbols, (struct binary){path.text, build_id}, address_of(label),
                               &frames) > 0);
    return *frames;
}

static void accessors_and_system_functions_are_marked(void **state)
{
    (void)state;
    struct symbols *symbols = symbols_create();
    build("cc -O0 -g", C_SOURCES);
    assert_true(frame_at(symbols, "program", NULL, "stopwatch").accessor);
    assert_false(frame_at(symbols, "program", NULL, "chosen").accessor);
    assert_false(frame_at(symbols, "program", NULL, "plain").accessor);
    build("c++ -O0 -g", "calls.cpp");
    assert_true(frame_at(symbols, "./program", NULL, "library").system);
    assert_false(frame_at(symbols, "./program", NULL, "method").system);
    symbols_destroy(symbols);
}

static void the_wrong_file_gives_no_names(void **state)
{
    (void)state;
    static const char *const UNUSABLE[] = {"missing", "marks", "half", "pipe", "."};
    struct symbols *symbols = symbols_create();
    build("cc -O0 -g -Wl,--build-id=0xabcdef12", C_SOURCES);
    shell("cd $WORK && head -c 3000 program >half && mkfifo pipe");
    for (size_t i = 0; i < COUNT_OF(UNUSABLE); i++) {
        struct source_frame frame = frame_at(symbols, UNUSABLE[i], NULL, "plain");
        assert_null(frame.function);
        assert_int_equal(frame.start, address_of("plain"));
    }
    assert_null(frame_at(symbols, "program", "abcdef13", "plain").function);
    const char *name = frame_at(symbols, "program", "abcdef12", "plain").function;
    shell(": >$WORK/program");
    assert_null(frame_at(symbols, "program", "abcdef12", "tail").function);
    assert_string_equal(name, "run_calls");
    symbols_destroy(symbols);
}

static void symbols_are_demangled(void **state)
{
    (void)state;
    static const struct {
        const char *symbol, *name;
        bool fortran;
    } CASES[] = {
        {"_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute", false},
        {"_ZN9LAMMPS_NS9PairLJCut7computeEii.cold", "LAMMPS_NS::PairLJCut::compute", false},
        {"_ZN1A4evalILi1ELi0EEEvv", "A::eval<1, 0>", false},
        {"_ZN12_GLOBAL__N_14stepEv.constprop.0", "step", false},
        {"_ZNK1AclEi", "A::operator()", false},
        {"_ZN1AixEm", "A::operator[]", false},
        {"_ZN1AltERKS_", "A::operator<", false},
        {"_ZlsIiEvR1AT_", "operator<< <int>", false},
        {"_ZNK1AcvmEv", "A::operator unsigned long", false},
        {"_Znam", "operator new[]", false},
        {"_ZN1AD2Ev", "A::~A", false},
        {"_Z4nameB5cxx11v", "name", false},
        {"_Z12operator_onev", "operator_one", false},
        {"_ZZNK1A3runEiENKUldE_clEd", "A::run::{lambda}::operator()", false},
        {"_Z4pickIiEPFviET_", "pick<int>", false},
        {"_Z3addIiEDTplfp_fp_ET_", "add<int>", false},
        {"_ZThn8_N1A3runEv", "A::run", false},
        {"_Zgarbage", "_Zgarbage", false},
        {"forces.isra.0.part.1", "forces", false},
        {"main._omp_fn.0", "main", false},
        {".omp_outlined.", ".omp_outlined.", false},
        {"memcpy@@GLIBC_2.14", "memcpy", false},
        {"__solver_MOD_step._omp_fn.0", "solver::step", false},
        {"__solver.inner_MOD_step", "solver::step", true},
        {"step_", "step", true},
        {"step_", "step_", false},
        {"MAIN__", "MAIN__", true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *name = demangle(CASES[i].symbol, CASES[i].fortran);
        assert_string_equal(name, CASES[i].name);
        free(name);
    }
}

static void system_libraries_are_known_by_name(void **state)
{
    (void)state;
    static const char *const SYSTEM[] = {"/lib/libc.so.6",
                                         "/lib64/libm-2.17.so",
                                         "/lib64/ld-linux-x86-64.so.2",
                                         "ld-2.28.so",
                                         "[vdso]",
                                         "libstdc++.so.6.0.30",
                                         "libgfortran-040039e1.so.5.0.0",
                                         "libomp.so.5",
                                         "libmpi.so.40.30.4",
                                         "libmpi_usempif08.so.40",
                                         "libopen-pal.so.40",
                                         "mca_pml_ob1.so",
                                         "libevent_core-2.1.so.7.0.1",
                                         "libucp.so.0",
                                         "libtcmalloc_minimal.so.4",
                                         "/a b/libsounder-probe.so"};
    static const char *const USERS[] = {"libmpifileutils.so",
                                        "libcalc.so",
                                        "libmath.so.1",
                                        "libucla.so",
                                        "libevents.so",
                                        "libompl.so",
                                        "liblammps.so.0",
                                        "libc.solver.so",
                                        "/libc.so.6/app",
                                        "mca_solver",
                                        "ld",
                                        ""};
    for (size_t i = 0; i < COUNT_OF(SYSTEM); i++)
        if (!binary_is_system(SYSTEM[i]))
            fail_msg("%s is the system's", SYSTEM[i]);
    for (size_t i = 0; i < COUNT_OF(USERS); i++)
        if (binary_is_system(USERS[i]))
            fail_msg("%s is the user's", USERS[i]);
}

static int build_marks(void **state)
{
    return workshop_open(state) ||
           system("cc -D_GNU_SOURCE -shared -fPIC " FIXTURES "marks.c -o $WORK/libmarks.so -ldl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH(c_reads_the_same_at_any_level, "cc -O0 -g"),
        WITH(c_reads_the_same_at_any_level, "cc -O2 -g"),
        WITH(c_reads_the_same_at_any_level, "cc -O2 -gdwarf-4 -no-pie -fno-plt"),
        WITH(c_reads_the_same_at_any_level, "cc -O2 -g -gz -flto"),
        WITH(c_reads_the_same_at_any_level, "cc -O2 -g -gsplit-dwarf"),
        WITH(c_reads_the_same_at_any_level, "clang -O2 -g"),
        WITH(c_reads_the_same_at_any_level, "clang -O2 -gdwarf-4"),
        cmocka_unit_test(a_library_calls_itself_through_stubs),
        cmocka_unit_test(without_debug_information_functions_are_named),
        WITH(a_separate_debug_file_must_match, "cc -O2 -g -Wl,--build-id"),
        WITH(a_separate_debug_file_must_match, "cc -O2 -g -Wl,--build-id=none"),
        WITH(cpp_names_are_qualified, "c++ -O2 -g"),
        WITH(cpp_names_are_qualified, "clang++ -O2 -g"),
        WITH(fortran_names_read_as_in_the_source, "gfortran -O0 -g"),
        WITH(fortran_names_read_as_in_the_source, "gfortran -O2 -g"),
        cmocka_unit_test(accessors_and_system_functions_are_marked),
        cmocka_unit_test(the_wrong_file_gives_no_names),
        cmocka_unit_test(symbols_are_demangled),
        cmocka_unit_test(system_libraries_are_known_by_name),
    };
    return cmocka_run_group_tests(tests, build_marks, workshop_close);
}
