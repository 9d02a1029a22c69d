/* Writes the number of each signal that it gets to the file "signals", one a line, and runs until
 * there is a file "stop". It spins, so that two signals in a row are seldom merged into one. */
#include "common.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static int log_file;

static void log_signal(int number)
{
    const char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(log_file, line, sizeof line) < 0)
        _exit(CHECK_FAILED);
}

int main(void)
{
    const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    for (int i = 0; i < LENGTH(signals); i++)
        CHECK(sigaction(signals[i], &(struct sigaction){.sa_handler = log_signal}, NULL) == 0);
    log_file = open("signals", O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(log_file >= 0);
    while (access("stop", F_OK) != 0)
        COMPUTE(0.001);
    puts("stopped");
    return 0;
}
