#include "db/turns.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "db/sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SUFFIX "-turns"

/* Seconds between two signs of life, and without one after which the holder is taken for dead. */
static const double RENEWAL = 2, ABANDONED = 25, IMPATIENT = 1;
enum { LEAST_NAP_US = 1000, MOST_NAP_US = 50000 };

/* On these a lock may hold only within one node, which no test on one node can show. */
static bool is_shared(const char *path)
{
    static const uint32_t kinds[] = {0x6969 /* NFS */,      0x0bd00bd0 /* Lustre */,
                                     0x47504653 /* GPFS */, 0x19830326 /* BeeGFS */,
                                     0x00c36400 /* Ceph */, 0xaad7aaea /* PanFS */,
                                     0xff534d42 /* CIFS */, 0xfe534d42 /* SMB2 */,
                                     0x65735546 /* FUSE */, 0x5346414f /* AFS */};
    struct statfs system = {0};
    statfs(path, &system);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((uint32_t)system.f_type == kinds[i])
            return true;
    return false;
}

enum locks { LOCKS_WORK, LOCKS_IGNORED, LOCKS_REFUSED };

/* A lock of SQLite's kind, far from SQLite's bytes, must show from another open file. */
static enum locks try_locks(const char *path)
{
    int first = open(path, O_RDONLY | O_CLOEXEC), second = open(path, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_RDLCK, .l_start = INT32_MAX - getpid(), .l_len = 1};
    enum locks locks = LOCKS_WORK;
    if (second >= 0 && fcntl(first, F_SETLK, &lock) < 0) {
        locks = errno == EAGAIN || errno == EACCES ? LOCKS_WORK : LOCKS_REFUSED;
    } else if (second >= 0) {
        lock.l_type = F_WRLCK;
        locks = fcntl(second, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK ? LOCKS_WORK
                                                                                 : LOCKS_IGNORED;
    }
    close(first);
    close(second);
    return locks;
}

void turns_open(struct turns *turns, const char *path)
{
    char *real = realpath(path, NULL), *folder = xprintf("%s" SUFFIX, real ? real : path);
    enum locks locks = try_locks(path);
    bool needed = locks != LOCKS_WORK || is_shared(path) || access(folder, F_OK) == 0;
    *turns = (struct turns){needed ? folder : NULL, .lockless = locks == LOCKS_REFUSED};
    if (!needed)
        free(folder);
    free(real);
}

void turns_close(struct turns *turns)
{
    turns_give(turns);
    free(turns->folder);
    turns->folder = NULL;
}

/* Processes with the same one can see each other. */
static uint64_t process_space(void)
{
    char host[HOST_NAME_MAX + 1] = "", boot[64] = "";
    struct stat space = {0};
    gethostname(host, sizeof host - 1);
    stat("/proc/self/ns/pid", &space);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    bool known = file && fgets(boot, sizeof boot, file);
    if (file)
        fclose(file);
    return hash_text(space.st_ino, known ? boot : host);
}

struct holder {
    char token[128];
    struct timespec renewed;
};

static struct holder holder_of(const char *link)
{
    struct holder holder = {0};
    struct stat status = {0};
    if (readlink(link, holder.token, sizeof holder.token - 1) > 0 && lstat(link, &status) == 0)
        holder.renewed = status.st_mtim;
    return holder;
}

static bool has_died(const struct holder *holder, uint64_t space)
{
    char *rest;
    if (strtoull(holder->token, &rest, 16) != space || !*rest)
        return false;
    long pid = strtol(rest + 1, NULL, 10);
    return pid > 0 && kill((int)pid, 0) < 0 && errno == ESRCH;
}

/* Of several who find it abandoned only one may remove it, or a late one would remove its
 * successor. A token never comes again. */
static void take_away(const char *link, const struct holder *holder)
{
    char *claim = xprintf("%s-%" PRIx64, link, hash_text(0, holder->token));
    if (symlink(".", claim) == 0) {
        if (strcmp(holder_of(link).token, holder->token) == 0)
            unlink(link);
        unlink(claim);
    }
    free(claim);
}

int turns_take(struct turns *turns, double patience)
{
    uint64_t space = process_space();
    double start = clock_now(), changed = start;
    char *link = xprintf("%s/turn", turns->folder);
    char *token = xprintf("%" PRIx64 ".%d.%.6f", space, getpid(), clock_seconds(CLOCK_REALTIME));
    struct holder last = {0};
    int reason = 0;
    char *database = xprintf("%.*s", (int)(strlen(turns->folder) - strlen(SUFFIX)), turns->folder);
    sharing_make_folder(turns->folder, database);
    free(database);
    for (unsigned nap = LEAST_NAP_US; !reason && symlink(token, link) < 0;) {
        reason = errno == EEXIST ? 0 : errno == ENOENT ? EACCES : errno;
        struct holder holder = holder_of(link);
        if (strcmp(holder.token, token) == 0) /* NFS may make it, and yet say that it exists */
            break;
        double now = clock_now();
        start = patience > IMPATIENT && strcmp(holder.token, last.token) != 0 ? now : start;
        changed = memcmp(&holder, &last, sizeof last) != 0 ? now : changed;
        last = holder;
        if (*holder.token && (has_died(&holder, space) || now > changed + ABANDONED))
            take_away(link, &holder);
        reason = !reason && now > start + patience ? EBUSY : reason;
        usleep(nap / 2 + (unsigned)(hash_add((uint64_t)getpid(), (uint64_t)(now * 1e6)) % nap));
        nap = nap < MOST_NAP_US ? 2 * nap : nap;
    }
    turns->token = reason ? NULL : token;
    turns->renewed = clock_now();
    if (reason)
        free(token);
    free(link);
    return reason;
}

bool turns_renew(struct turns *turns, bool surely)
{
    if (!turns->token || (!surely && clock_now() < turns->renewed + RENEWAL))
        return true;
    char *link = xprintf("%s/turn", turns->folder);
    bool ours = strcmp(holder_of(link).token, turns->token) == 0;
    if (ours) {
        utimensat(AT_FDCWD, link, NULL, AT_SYMLINK_NOFOLLOW);
        turns->renewed = clock_now();
    }
    free(link);
    return ours;
}

void turns_give(struct turns *turns)
{
    if (turns->token && turns_renew(turns, true)) {
        char *link = xprintf("%s/turn", turns->folder);
        unlink(link);
        free(link);
    }
    free(turns->token);
    turns->token = NULL;
}
