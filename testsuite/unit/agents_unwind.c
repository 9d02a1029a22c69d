#include "agents/node/unwind.h"

#include "agents/node/sampler.h"
#include "testsuite/unit/fixtures/workshop.h"

#include <elfutils/libdwfl.h>
#include <fnmatch.h>
#include <sys/vfs.h>

#define BUILD "-D_GNU_SOURCE " FIXTURES "activities.c -pthread -ldl"
#define USUAL_PATH "* activity middle main *"

/* A path is written innermost first: the program's functions by name, other frames by file. */
struct trial {
    const char *activity;
    bool blocked;
    const char *path; /* a pattern that all samples must match, but for the rare one elsewhere */
    const char *seen; /* one that some sample must match, or NULL */
};

struct observer {
    struct trial trial;
    struct space *space;
    uint64_t program;
    Dwfl_Module *names;
    int samples, matches;
    bool seen;
    char *stray;
};

static char *describe(struct observer *observer, const struct frame *frames, size_t count)
{
    char *path = xstrdup(" ");
    for (const struct frame *frame = frames; frame < frames + count; frame++) {
        const char *name = frame->object ? basename(frame->object->path) : "?";
        if (frame->object && frame->object->key == observer->program) {
            GElf_Off offset;
            GElf_Sym symbol;
            name = dwfl_module_addrinfo(observer->names, frame->address, &offset, &symbol, NULL,
                                        NULL, NULL);
            name = name && offset < symbol.st_size ? name : "stub";
        }
        xappend(&path, "%.*s ", (int)strcspn(name, "._"), name);
    }
    return path;
}

static void observe(void *context, const struct sample *sample)
{
    struct observer *observer = context;
    if (sample->blocked != observer->trial.blocked)
        return;
    struct frame frames[32];
    size_t count = space_unwind(observer->space, sample->registers, sample->stack,
                                sample->stack_size, frames, COUNT_OF(frames));
    char *path = describe(observer, frames, count);
    observer->samples++;
    observer->seen |= !observer->trial.seen || fnmatch(observer->trial.seen, path, 0) == 0;
    if (fnmatch(observer->trial.path, path, 0) == 0)
        observer->matches++;
    else
        xappend(&observer->stray, "%s\n", path);
    free(path);
}

static void collect(struct observer *observer, int pid)
{
    struct sampler *sampler = sampler_create(pid, 2000);
    int wanted = observer->trial.blocked ? 10 : 100;
    for (int limit = 5000; limit && (observer->samples < wanted || !observer->seen); limit--) {
        usleep(2000);
        sampler_look(sampler, observe, observer);
        sampler_drain(sampler, observe, observer);
    }
    sampler_destroy(sampler);
}

/* Runs $WORK/"a program", having deleted the file if `deleted`. */
static void try_program(struct trial trial, bool deleted)
{
    struct error error;
    if (!trial.blocked && sampler_check(&error) < 0) {
        print_message("skipped: %s\n", error.text);
        skip();
    }
    static const Dwfl_Callbacks CALLBACKS = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct work_path program = work_path("a program");
    struct objects *objects = objects_create(), *others = objects_create();
    Dwfl *names = dwfl_begin(&CALLBACKS);
    int pid = start_program("a program", trial.activity);
    struct observer observer = {
        .trial = trial,
        .program = objects_get(others, program.text)->key,
        .names = dwfl_report_elf(names, "", program.text, -1, 0, true),
    };
    if (deleted)
        unlink(program.text);
    observer.space = space_create(objects, pid);
    collect(&observer, pid);
    end_program(pid);
    if (!observer.seen || observer.matches < observer.samples * 9 / 10 || !observer.samples)
        fail_msg("%s: %d of %d paths match, seen %d\n%.400s", trial.activity, observer.matches,
                 observer.samples, observer.seen, observer.stray ? observer.stray : "");
    free(observer.stray);
    dwfl_end(names);
    space_destroy(observer.space);
    objects_destroy(objects);
    objects_destroy(others);
}

static void build(const char *compiler)
{
    shell("%s " BUILD " -o \"$WORK/a program\"", compiler);
}

static void blocked_calls_lead_to_main(void **state)
{
    static const char *const ACTIVITIES[] = {"nanosleep", "usleep", "sleep", "read",
                                             "poll",      "select", "wait",  "system"};
    build(*state);
    for (size_t i = 0; i < COUNT_OF(ACTIVITIES); i++)
        try_program((struct trial){ACTIVITIES[i], true, " libc" USUAL_PATH, NULL}, false);
}

static void fsync_leads_to_main(void **state)
{
    enum { TMPFS = 0x01021994 };
    struct statfs folder;
    if (statfs(work_path(".").text, &folder) == 0 && folder.f_type == TMPFS) {
        print_message("skipped: fsync does not block on tmpfs\n");
        skip();
    }
    build(*state);
    try_program((struct trial){"fsync", true, " libc" USUAL_PATH, NULL}, false);
}

static void fortran_sleep_leads_to_main(void **state)
{
    (void)state;
    skip_without("gfortran");
    for (int level = 0; level <= 2; level += 2) {
        shell("gfortran -O%d -fno-inline " FIXTURES "sleeper.f90 -o \"$WORK/a program\"", level);
        try_program((struct trial){"", true, " libc* activity* main *", NULL}, false);
    }
}

static void running_code_leads_to_main(void **state)
{
    static const struct trial TRIALS[] = {
        {"spin", false, " spin" USUAL_PATH, NULL},
        {"realigned", false, " spin realigned" USUAL_PATH, NULL},
        {"clock", false, USUAL_PATH, " \\[vdso] *libc" USUAL_PATH},
        {"stubs", false, USUAL_PATH, NULL},
    };
    if (strstr(*state, "clang"))
        skip_without("clang");
    if (strstr(*state, "lld"))
        skip_without("ld.lld");
    build(*state);
    for (size_t i = 0; i < COUNT_OF(TRIALS); i++)
        try_program(TRIALS[i], false);
}

static void a_deleted_program_is_read_from_memory(void **state)
{
    build(*state);
    try_program((struct trial){"sleep", true, " libc" USUAL_PATH, NULL}, true);
}

static void a_library_that_comes_later_is_found(void **state)
{
    build(*state);
    shell("cc -O2 -shared -fPIC " BUILD " -o $WORK/liblate.so");
    setenv("LIBRARY", work_path("liblate.so").text, 1);
    try_program((struct trial){"library", false, "*", " liblate" USUAL_PATH}, false);
}

static void threads_are_unwound_after_the_main_one_has_ended(void **state)
{
    build(*state);
    try_program((struct trial){"orphan", false, "*", " spin work libc *"}, false);
}

static void a_file_has_one_key_by_any_path(void **state)
{
    (void)state;
    static const char *const BUILD_IDS[] = {"none", "sha1"};
    uint64_t keys[COUNT_OF(BUILD_IDS)];
    struct objects *here = objects_create(), *there = objects_create();
    shell("ln -s . $WORK/link");
    for (size_t i = 0; i < COUNT_OF(BUILD_IDS); i++) {
        shell("cc -Wl,--build-id=%s " BUILD " -o $WORK/keyed", BUILD_IDS[i]);
        const struct object *object = objects_get(here, work_path("keyed").text);
        assert_int_equal(object->build_id ? strlen(object->build_id) : 0, 40 * i);
        assert_int_equal(objects_get(there, work_path("link/./keyed").text)->key, object->key);
        keys[i] = object->key;
    }
    assert_int_not_equal(keys[0], keys[1]);
    assert_null(objects_get(here, "/no/such/file")->build_id);
    assert_null(objects_get(here, FIXTURES "activities.c")->build_id);
    objects_destroy(here);
    objects_destroy(there);
}

static void nonsense_gives_at_least_one_frame(void **state)
{
    (void)state;
    struct objects *objects = objects_create();
    struct space *space = space_create(objects, getpid());
    uint64_t stack[64], code = (uintptr_t)nonsense_gives_at_least_one_frame;
    struct frame frames[8];
    assert_int_equal(space_unwind(space, (struct registers){.pc = 64}, NULL, 0, frames, 8), 1);
    assert_null(frames[0].object);
    for (uint64_t round = 0; round < 2000; round++) {
        for (size_t i = 0; i < COUNT_OF(stack); i++)
            stack[i] = (round + i) % 3 ? code + round * i : 4096 + 8 * (round % 70);
        struct registers registers = {.pc = code + round % 64, .sp = 4096, .fp = round % 2 * 4200};
        assert_in_range(space_unwind(space, registers, stack, round % sizeof stack, frames, 8), 1,
                        8);
        assert_non_null(frames[0].object);
    }
    space_destroy(space);
    objects_destroy(objects);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH(blocked_calls_lead_to_main, "cc -O0"),
        WITH(blocked_calls_lead_to_main, "cc -O2"),
        WITH(blocked_calls_lead_to_main, "cc -O2 -fno-omit-frame-pointer"),
        WITH(fsync_leads_to_main, "cc -O0"),
        cmocka_unit_test(fortran_sleep_leads_to_main),
        WITH(running_code_leads_to_main, "cc -O0 -no-pie"),
        WITH(running_code_leads_to_main, "cc -O2 -pie -fPIE"),
        WITH(running_code_leads_to_main, "clang -O2 -fuse-ld=lld"),
        WITH(a_deleted_program_is_read_from_memory, "cc -O2"),
        WITH(a_library_that_comes_later_is_found, "cc -O2"),
        WITH(threads_are_unwound_after_the_main_one_has_ended, "cc -O2"),
        cmocka_unit_test(a_file_has_one_key_by_any_path),
        cmocka_unit_test(nonsense_gives_at_least_one_frame),
    };
    return cmocka_run_group_tests(tests, workshop_open, workshop_close);
}
