/* The program keeps the terminal as its own. The panel lies below the terminal's scrolling region,
 * and each drawing is one write that puts the cursor back, so the two never mix. */
#include "cli/panel.h"

#include "report/live.h"
#include "report/page.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE "\0337"
#define RESTORE "\0338"
#define CSI "\033["

enum { FEWEST_ROWS = 2 * LIVE_LINES + 2, FEWEST_COLUMNS = 40 };
static const double EARLIEST = 0.7; /* seconds; a shorter run gets no panel */

static volatile sig_atomic_t rows, columns; /* of the terminal; 0 while there is no panel */

bool panel_is_possible(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && kind && *kind && strcmp(kind, "dumb") != 0;
}

static void send(const char *text)
{
    for (ssize_t left = (ssize_t)strlen(text), sent = 0; left > 0 && sent >= 0;
         left -= sent, text += sent)
        sent = write(STDERR_FILENO, text, (size_t)left);
}

/* All that is below the cursor is the panel's. */
static void withdraw(void)
{
    if (rows)
        send(SAVE CSI "r" RESTORE SAVE "\033D\r" CSI "J" RESTORE);
    rows = 0;
}

static void suspend(int number)
{
    int saved = errno;
    withdraw();
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    sigprocmask(SIG_UNBLOCK, &own, NULL);
    raise(number); /* the handler was reset */
    errno = saved;
}

/* The terminal has dropped the scrolling region, so the program would write over the panel. */
static void resized(int number)
{
    (void)number;
    int saved = errno;
    withdraw();
    errno = saved;
}

/* A pager, an editor or the shell of a job in the background has the terminal for itself. */
static bool is_ours(struct winsize *size)
{
    struct termios modes;
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && tcgetattr(STDERR_FILENO, &modes) == 0 &&
           modes.c_lflag & ICANON && ioctl(STDERR_FILENO, TIOCGWINSZ, size) == 0 &&
           size->ws_row >= FEWEST_ROWS && size->ws_col >= FEWEST_COLUMNS;
}

/* Moving down and up again scrolls as far as needed, and keeps the cursor's column. */
static void make_room(char **text, struct winsize size)
{
    for (int i = 0; i < LIVE_LINES; i++)
        xappend(text, "\033D");
    xappend(text, CSI "%dA", LIVE_LINES);
    struct sigaction action;
    if (sigaction(SIGTSTP, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(SIGTSTP,
                  &(struct sigaction){.sa_handler = suspend, .sa_flags = SA_RESETHAND | SA_RESTART},
                  NULL);
    sigaction(SIGWINCH, &(struct sigaction){.sa_handler = resized, .sa_flags = SA_RESTART}, NULL);
    rows = size.ws_row;
    columns = size.ws_col;
}

static void draw(const struct live_line *lines, struct winsize size, struct arena *arena)
{
    static const char *const styles[] = {[LIVE_PLAIN] = "",
                                         [LIVE_HEADING] = CSI "1;36m",
                                         [LIVE_PROBLEM] = CSI "33m",
                                         [LIVE_LABELS] = CSI "1m"};
    const char *refusal = getenv("NO_COLOR");
    bool coloured = !refusal || !*refusal;
    char *text = NULL;
    if (!rows)
        make_room(&text, size);
    xappend(&text, SAVE CSI "1;%dr" CSI "?7l", size.ws_row - LIVE_LINES);
    for (int i = 0; i < LIVE_LINES; i++)
        xappend(&text, CSI "%d;1H%s" CSI "2K%s%s", size.ws_row - LIVE_LINES + 1 + i,
                coloured ? CSI "m" : "", coloured ? styles[lines[i].style] : "",
                lines[i].text ? page_cut(arena, lines[i].text, size.ws_col - 1) : "");
    xappend(&text, "%s" CSI "?7h" RESTORE, coloured ? CSI "m" : "");
    send(text);
    free(text);
}

void panel_observe(struct db *db, int64_t run, const char *purpose, const char *reason)
{
    struct winsize size = {0};
    bool wanted = db && is_ours(&size);
    if (!wanted || size.ws_row != rows || size.ws_col != columns)
        withdraw();
    struct db_snapshot *snapshot = wanted ? db_read_run(db, run, NULL, NULL) : NULL;
    struct db_pictures latest = {0};
    if (snapshot && snapshot->run.wall_seconds >= EARLIEST &&
        db_read_latest(db, snapshot, &latest, NULL) == 0) {
        struct live_line lines[LIVE_LINES];
        report_live(lines, snapshot, &latest, purpose, reason);
        draw(lines, size, &snapshot->arena);
    }
    db_pictures_free(&latest);
    db_snapshot_destroy(snapshot);
}
