/* The launcher finds its files from its own path, so a copy of this test in $WORK/bin plays it. */
#include "engine/launch.h"

#include "testsuite/unit/fixtures/workshop.h"

#include <errno.h>
#include <fnmatch.h>
#include <poll.h>

#define PROBE "/lib/sounder/libsounder-probe.so"

/* Arguments: settings of variables, then the command. */
static int play_sounder(char **words)
{
    for (; strchr(*words, '='); words++)
        putenv(*words);
    if (getenv("IGNORE")) {
        signal(SIGCHLD, SIG_IGN);
        signal(SIGHUP, SIG_IGN);
    }
    int status;
    struct error error;
    struct launch *launch = launch_start(words, "secret", &status, &error);
    if (!launch) {
        printf("%s\n", error.text);
        return status;
    }
    struct launch_end end;
    while (!launch_attend(launch, &end))
        poll(&(struct pollfd){.fd = launch_descriptor(launch), .events = POLLIN}, 1, -1);
    raise(SIGTERM);
    printf("signal %d%s%s\n", end.signal, end.stopped ? " stopped" : "",
           getenv("OMPI_SOUNDER_CONTACT") ? " changed" : "");
    launch_destroy(launch);
    return end.exit_status;
}

static void commands_run_as_they_would_alone(void **state)
{
    (void)state;
    static const struct {
        const char *command, *output;
        int status;
    } CASES[] = {
        {"bin/sounder sh -c 'exit 7'", "signal 0\n", 7},
        {"bin/sounder sh -c 'kill -9 $$'", "signal 9\n", 137},
        {"echo in | bin/sounder cat", "in\nsignal 0\n", 0},
        {"bin/sounder ./bare-script", "bare\nsignal 0\n", 0},
        {"bin/sounder ./dos-script", "./dos-script: its interpreter is missing*", 127},
        {"bin/sounder no-such-command", "no-such-command: command not found\n", 127},
        {"bin/sounder ./text", "./text: Permission denied\n", 126},
        {"bin/sounder IGNORE=1 sh -c 'kill -HUP $$; exit 7'", "signal 0\n", 7},
        {"bin/sounder grep SigBlk /proc/self/status", "SigBlk:\t0000000000000000\n*", 0},
        {"[ \"$(ls /proc/self/fd; echo signal 0)\" = \"$(bin/sounder ls /proc/self/fd)\" ]", "", 0},
        {"bin/sounder printenv OMPI_SOUNDER_CONTACT", "secret\nsignal 0\n", 0},
        {"bin/sounder 'LD_PRELOAD=/outer/libsounder-probe.so libm.so.6' printenv LD_PRELOAD",
         "/tmp/*" PROBE ":libm.so.6\nsignal 0\n", 0},
        {"bin/sounder printenv OMPI_MCA_orte_launch_agent", "env LD_PRELOAD=/*" PROBE " orted\n*",
         0},
        {"bin/sounder 'OMPI_MCA_orte_launch_agent=env LD_PRELOAD=/outer/libsounder-probe.so nice "
         "orted' printenv OMPI_MCA_orte_launch_agent",
         "env LD_PRELOAD=/*" PROBE " nice orted\n*", 0},
        {"bin/sounder SLURM_JOB_ID=1 printenv OMPI_MCA_orte_launch_agent", "signal 0\n", 1},
        {"'a b/bin/sounder' grep -m1 probe /proc/self/maps", "*/a b" PROBE "\nsignal 0\n", 0},
        {"'a b/bin/sounder' sh -c 'a=$OMPI_MCA_orte_launch_agent; "
         "env -i sh -c \"${a%orted} grep -m1 probe /proc/self/maps\"'",
         "*/a b" PROBE "\nsignal 0\n", 0},
        {"a:b/bin/sounder true", "*move Sounder to a folder without*", 125},
        {"lone/bin/sounder true", "*/lone/lib/sounder/sounder-agent: No such file*", 125},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char output[1024] = "", *command = xprintf("cd $WORK && %s 2>&1", CASES[i].command);
        FILE *pipe = popen(command, "r");
        free(command);
        output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
        int status = pclose(pipe);
        if (fnmatch(CASES[i].output, output, 0) != 0 || status != W_EXITCODE(CASES[i].status, 0))
            fail_msg("%s: status %#x, output %s", CASES[i].command, status, output);
    }
}

struct job {
    int pid; /* of Sounder, which leads the process group */
    FILE *output;
};

static void expect_line(struct job job, const char *expected)
{
    char line[64] = "";
    assert_non_null(fgets(line, sizeof line, job.output));
    line[strcspn(line, "\n")] = '\0';
    assert_string_equal(line, expected);
}

static void expect_signal(struct job job, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    expect_line(job, text);
}

static struct job start_listener(bool own_group)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int pid = fork();
    if (pid == 0) {
        setpgid(0, 0);
        for (int number = 1; number < SIGRTMIN; number++)
            signal(number, SIG_DFL);
        dup2(ends[1], STDOUT_FILENO);
        execl(work_path("bin/sounder").text, "sounder", work_path("listener").text,
              own_group ? "apart" : "", NULL);
        _exit(127);
    }
    close(ends[1]);
    struct job job = {pid, fdopen(ends[0], "r")};
    expect_signal(job, 0);
    return job;
}

/* Orphans are our children too, so this sees whatever is left behind. */
static void expect_all_to_end(struct job job)
{
    assert_int_equal(fgetc(job.output), EOF);
    fclose(job.output);
    while (wait(NULL) > 0)
        continue;
    assert_int_equal(errno, ECHILD);
}

static void each_signal_arrives_once(void **state)
{
    (void)state;
    static const struct {
        int number;
        bool to_sounder, to_group, own_group;
    } CASES[] = {
        {SIGTERM, true, false, false}, {SIGINT, true, false, false},  {SIGHUP, true, false, false},
        {SIGQUIT, true, false, false}, {SIGUSR1, true, false, false}, {SIGINT, false, true, false},
        {SIGUSR1, false, true, false}, {SIGTERM, true, true, false},  {SIGINT, false, true, true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct job job = start_listener(CASES[i].own_group);
        if (CASES[i].to_sounder)
            kill(job.pid, CASES[i].number);
        if (CASES[i].to_group)
            killpg(job.pid, CASES[i].number);
        expect_signal(job, CASES[i].number);
        usleep(150000); /* time for a second one to show */
        kill(job.pid, SIGUSR2);
        expect_line(job, CASES[i].number == SIGUSR1 ? "signal 0" : "signal 0 stopped");
        expect_all_to_end(job);
    }
}

static void the_command_survives_us(void **state)
{
    (void)state;
    struct job job = start_listener(false);
    kill(job.pid, SIGKILL);
    assert_int_equal(waitpid(job.pid, NULL, 0), job.pid);
    assert_true(wait(NULL) > 0); /* the witness */
    killpg(job.pid, SIGUSR1);
    expect_signal(job, SIGUSR1);
    killpg(job.pid, SIGUSR2);
    expect_all_to_end(job);
}

static void commands_are_looked_up(void **state)
{
    (void)state;
    static const struct {
        const char *command;
        int status;
    } CASES[] = {{"sh", 0},     {"/bin/sh", 0},      {"no-such-command", 127}, {"", 127},
                 {"/tmp", 126}, {"./Makefile", 126}, {"./no/such", 127}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct error error = {""};
        assert_int_equal(launch_check(CASES[i].command, &error), CASES[i].status);
        assert_int_equal(*error.text != '\0', CASES[i].status != 0);
    }
}

static void a_launcher_around_us_is_noticed(void **state)
{
    (void)state;
    static const char *const VARIABLES[] = {
        "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "PMI_SIZE", "PMI_RANK",
        "SLURM_STEP_NUM_TASKS", "SLURM_PROCID"};
    static const struct {
        const char *values[COUNT_OF(VARIABLES)];
        int rank;
    } CASES[] = {
        {{"4", "3"}, 3},        {{[2] = "2", "0"}, 0}, {{[4] = "8", "5"}, 5},
        {{[4] = "1", "0"}, -1}, {{[5] = "0"}, -1},     {{"1", "0", [4] = "2", "1"}, -1},
        {{"many", "1"}, -1},    {{NULL}, -1},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        for (size_t j = 0; j < COUNT_OF(VARIABLES); j++)
            CASES[i].values[j] ? setenv(VARIABLES[j], CASES[i].values[j], 1)
                               : unsetenv(VARIABLES[j]);
        assert_int_equal(launch_own_rank(), CASES[i].rank);
    }
}

static void assert_obstacle(const char *file, const char *expected)
{
    struct work_path path = work_path(file);
    char *obstacle = launch_obstacle((char *[]){"env", "-i", path.text, "2", NULL});
    if (expected)
        assert_true(obstacle && strstr(obstacle, expected));
    else
        assert_null(obstacle);
    free(obstacle);
}

static void static_binaries_are_obstacles(void **state)
{
    (void)state;
    shell("cc -static " FIXTURES "listener.c -o $WORK/static && cd $WORK && "
          "cp listener own && chmod u+s own");
    shell("cc -static-pie " FIXTURES "listener.c -o $WORK/static-pie");
    assert_obstacle("static", "statically");
    assert_obstacle("static-pie", "statically");
    assert_obstacle("listener", NULL);
    assert_obstacle("own", NULL);
    assert_obstacle("bare-script", NULL);
    assert_obstacle("missing", NULL);
}

static void another_users_setuid_binary_is_an_obstacle(void **state)
{
    (void)state;
    if (system("cd $WORK && cp listener theirs && chown 12345 theirs 2>/dev/null && "
               "chmod u+s theirs && ! findmnt -T . | grep -q nosuid && "
               "! grep -q 'NoNewPrivs:.1' /proc/self/status") != 0) {
        print_message("skipped: only root can make one, and only where setuid is honoured\n");
        skip();
    }
    assert_obstacle("theirs", "setuid");
}

static int install(void **state)
{
    if (workshop_open(state) < 0)
        return -1;
    shell(
        "cc " FIXTURES "listener.c -o $WORK/listener && cd $WORK && mkdir -p bin lib/sounder && "
        "cp /proc/%d/exe bin/sounder && cc -shared -x c /dev/null -o ." PROBE " && "
        "touch text lib/sounder/sounder-agent lib/sounder/libsounder-openmpi.so && "
        "mkdir 'a b' a:b lone && cp -rl bin lib 'a b' && cp -rl bin lib a:b && cp -rl bin lone && "
        "echo 'echo bare' >bare-script && printf '#!/bin/sh\\r\\n' >dos-script && chmod +x "
        "*-script",
        getpid());
    unsetenv("SLURM_JOB_ID");
    return prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int main(int count, char **arguments)
{
    if (count > 1)
        return play_sounder(arguments + 1);
    alarm(120); /* a lost signal would leave a test waiting */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_run_as_they_would_alone),
        cmocka_unit_test(each_signal_arrives_once),
        cmocka_unit_test(the_command_survives_us),
        cmocka_unit_test(commands_are_looked_up),
        cmocka_unit_test(a_launcher_around_us_is_noticed),
        cmocka_unit_test(static_binaries_are_obstacles),
        cmocka_unit_test(another_users_setuid_binary_is_an_obstacle),
    };
    return cmocka_run_group_tests(tests, install, workshop_close);
}
