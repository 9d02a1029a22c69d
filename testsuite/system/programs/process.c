/* What a rank may do as a process. Each scenario begins before MPI_Init and checks itself. */
#include "tally.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

static void start(void)
{
    begin(MPI_THREAD_SINGLE);
    pass_rounds(50);
}

static void expect_exit(pid_t child, int expected)
{
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected);
}

static pid_t fork_child(void (*leave)(int), int status)
{
    pid_t child = fork();
    if (child == 0) {
        COMPUTE(0.005);
        leave(status);
    }
    return child;
}

static pid_t vfork_shell(const char *command)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): programs do use it
    if (child == 0) {
        execlp("sh", "sh", "-c", command, NULL);
        _exit(CHECK_FAILED);
    }
    return child;
}

/* Children that end in each way. None of them may repeat or end the parent's counts. */
static void forks(void)
{
    start();
    for (int i = 0; i < 10; i++) {
        expect_exit(fork_child(exit, 0), 0);
        expect_exit(fork_child(_exit, 1), 1);
        expect_exit(vfork_shell("exit 2"), 2);
        pass_round(WORLD, 0);
    }
}

static void shells(void)
{
    start();
    for (int i = 0; i < 10; i++) {
        int status = system("exit 3");
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 3);
        char said[16] = "";
        FILE *pipe = popen("echo hello | cat", "r");
        CHECK(pipe && fread(said, 1, sizeof said - 1, pipe) == strlen("hello\n"));
        CHECK(pclose(pipe) == 0);
        pass_round(WORLD, 0);
    }
}

/* A timer's signal that outlived the exec would kill the new program. */
static void exec_before_init(void)
{
    COMPUTE(0.1);
    CHECK(execl(arguments[0], arguments[0], "after_exec", NULL) != -1);
}

static void after_exec(void)
{
    COMPUTE(0.1);
    start();
}

static void exec_after_finalize(void)
{
    start();
    end();
    CHECK(execlp("echo", "echo", "replaced", NULL) != -1);
}

static void expect_children(int count)
{
    for (int i = 0; i < count; i++)
        if (fork() == 0)
            _exit(0);
    while (wait(NULL) > 0)
        count--;
    CHECK(errno == ECHILD && count == 0);
}

static void waits_for_all_children(void)
{
    expect_children(0);
    start();
    expect_children(3);
}

/* Files of the program's then take the numbers that a tool may believe to be its own. */
static void closes_descriptors(void)
{
    int files[32];
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < LENGTH(files); i++) {
        files[i] = open(".", O_TMPFILE | O_RDWR, 0600);
        CHECK(files[i] == STDERR_FILENO + 1 + i);
    }
    COMPUTE(0.1);
    start();
    COMPUTE(0.2);
    for (int i = 0; i < LENGTH(files); i++) {
        struct stat file;
        CHECK(fstat(files[i], &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0);
    }
}

static void loads_and_unloads(void)
{
    CHECK(dlerror() == NULL);
    start();
    for (int i = 0; i < 200; i++) {
        void *plugin = dlopen(arguments[2], RTLD_NOW);
        CHECK(plugin != NULL);
        ((void (*)(void))dlsym(plugin, "plugin_work"))();
        CHECK(dlclose(plugin) == 0);
        pass_round(WORLD, 0);
    }
    CHECK(dlopen(arguments[2], RTLD_NOW | RTLD_NOLOAD) == NULL);
}

static volatile sig_atomic_t caught[NSIG];

static void count_signal(int number)
{
    caught[number]++;
}

static void handle(int number, void (*handler)(int))
{
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
}

/* Each timer is set once and must fire once: more would be a tool's, fewer a tool's theft. */
static void own_timers(void)
{
    const int signals[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGRTMIN};
    const int timers[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};
    start();
    for (int i = 0; i < LENGTH(signals); i++)
        handle(signals[i], count_signal);
    for (int i = 0; i < LENGTH(timers); i++)
        CHECK(setitimer(timers[i], &(struct itimerval){.it_value.tv_usec = 50000}, NULL) == 0);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    CHECK(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 50000000}, NULL) == 0);
    for (int i = 0; i < LENGTH(signals); i++)
        while (!caught[signals[i]])
            COMPUTE(0.01);
    COMPUTE(0.1);
    for (int i = 0; i < LENGTH(signals); i++)
        CHECK(caught[signals[i]] == 1);
}

/* As daemons and language runtimes do. A tool's signal would now be fatal. */
static void resets_signals(void)
{
    start();
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    COMPUTE(0.2);
}

static void keeps_errno(void)
{
    enum { MARK = 4321 };
    CHECK(errno == 0);
    start();
    for (int i = 0, got, done; i < 2000; i++) {
        MPI_Request none = MPI_REQUEST_NULL;
        errno = MARK;
        MPI_Wtime();
        MPI_Send(&i, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
        MPI_Allreduce(&i, &got, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
        MPI_Test(&none, &done, MPI_STATUS_IGNORE);
        COMPUTE(0.0001);
        CHECK(*(volatile int *)&errno == MARK);
    }
}

static void sleeps(void)
{
    start();
    for (int i = 0; i < 50; i++) {
        COMPUTE(0.003);
        double before = seconds_on(CLOCK_MONOTONIC);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL) == 0);
        CHECK(poll(NULL, 0, 3) == 0);
        CHECK(seconds_on(CLOCK_MONOTONIC) - before >= 0.006);
        pass_round(WORLD, 0);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(forks),
                                          SCENARIO(shells),
                                          SCENARIO(exec_before_init),
                                          SCENARIO(after_exec),
                                          SCENARIO(exec_after_finalize),
                                          SCENARIO(waits_for_all_children),
                                          SCENARIO(closes_descriptors),
                                          SCENARIO(loads_and_unloads),
                                          SCENARIO(own_timers),
                                          SCENARIO(resets_signals),
                                          SCENARIO(keeps_errno),
                                          SCENARIO(sleeps)};
    CHECK(argc >= 2);
    arguments = argv;
    chosen(all, LENGTH(all), argv)->run();
    pass_rounds(50);
    return end();
}
