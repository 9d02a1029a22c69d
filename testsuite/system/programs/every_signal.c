/* Writes the number of each signal that it gets to the file "signals", one a line, and runs until
 * there is a file "stop". */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int log_file;

static void log_signal(int number)
{
    const char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(log_file, line, sizeof line) < 0)
        _exit(1);
}

int main(void)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        sigaction(number, &(struct sigaction){.sa_handler = log_signal}, NULL);
    log_file = open("signals.new", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (access("signals", F_OK) != 0) /* its existence says that the handler can write */
        rename("signals.new", "signals");
    while (access("stop", F_OK) != 0)
        usleep(2000);
    return 7;
}
