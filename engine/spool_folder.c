#include "engine/spool_folder.h"

#include "base/clock.h"
#include "db/jobs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_spool_file(const char *name)
{
    size_t length = strlen(name), suffix = strlen(SPOOL_SUFFIX);
    return length >= suffix && strcmp(name + length - suffix, SPOOL_SUFFIX) == 0;
}

int spool_folder_open(struct spool_folder *folder, const char *path, struct error *error)
{
    *folder = (struct spool_folder){.descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    DIR *listing = folder->descriptor >= 0 ? fdopendir(dup(folder->descriptor)) : NULL;
    if (!listing)
        return error_set(error, "cannot read the spool folder %s: %s", path, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct spool_name name;
        if (!is_spool_file(entry->d_name))
            continue;
        if (!spool_name_read(entry->d_name, &name)) {
            VEC_PUSH(folder->misnamed, arena_strdup(&folder->arena, entry->d_name));
            continue;
        }
        struct spool_job *job =
            table_ensure(&folder->jobs, db_spooled_key(name.user, name.job), sizeof *job);
        if (!job->agents.count)
            *job = (struct spool_job){.user = name.user, .key = name.job};
        if (job->user == name.user)
            VEC_PUSH(job->agents, name.agent);
    }
    closedir(listing);
    return 0;
}

void spool_folder_close(struct spool_folder *folder)
{
    TABLE_EACH (struct spool_job, job, folder->jobs)
        VEC_FREE(job->agents);
    table_free_values(&folder->jobs);
    VEC_FREE(folder->misnamed);
    arena_free(&folder->arena);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
}

static void unpack(int file, size_t size, struct bytes *records, struct spool_reading *reading)
{
    /* Within so many seconds of its last change, the rest of a chunk may be on its way. */
    static const double WRITING = 2;
    uint8_t *data = xcalloc(size + 1, 1);
    ssize_t got = read(file, data, size);
    enum spool_state state =
        spool_unpack((struct reader){data, got > 0 ? (size_t)got : 0, false}, records);
    if (state == SPOOL_CUT && clock_seconds(CLOCK_REALTIME) < reading->written + WRITING) {
        usleep((unsigned)(WRITING * 1e5));
        state = lseek(file, 0, SEEK_END) > got ? SPOOL_WHOLE : state;
    }
    if (got < 0 || state == SPOOL_NEWER)
        reading->obstacle = got < 0 ? strerror(errno) : "a newer version of Sounder wrote it";
    else if (state != SPOOL_WHOLE)
        reading->fault = state == SPOOL_CUT ? "it is cut off" : "its contents are damaged";
    free(data);
}

struct spool_reading spool_folder_read(const struct spool_folder *folder, struct spool_name name,
                                       struct bytes *records)
{
    char *text = spool_name_write(name);
    int file = openat(folder->descriptor, text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    struct spool_reading reading = {0};
    if (file < 0 && errno != ELOOP && errno != ENXIO)
        reading.obstacle = strerror(errno);
    else if (file < 0 || fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
        reading.fault = "it is no plain file";
    else if (status.st_uid != name.user)
        reading.fault = "it belongs to another user than its name says";
    else if (status.st_size > SPOOL_LIMIT)
        reading.fault = "it is larger than 256 MiB";
    if (file >= 0 && !reading.fault) {
        reading.written = (double)status.st_mtime;
        if (status.st_size) /* a full disk leaves an empty one */
            unpack(file, (size_t)status.st_size, records, &reading);
    }
    if (file >= 0)
        close(file);
    free(text);
    return reading;
}

/* A user may have made the folder first, to have others' files moved to where they like. */
int spool_folder_set_aside(const struct spool_folder *folder, const char *file)
{
    mkdirat(folder->descriptor, SET_ASIDE_FOLDER, 0700);
    int aside = openat(folder->descriptor, SET_ASIDE_FOLDER,
                       O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    int reason = aside < 0 || fstat(aside, &status) < 0                ? errno
                 : status.st_uid != geteuid()                          ? EPERM
                 : renameat(folder->descriptor, file, aside, file) < 0 ? errno
                                                                       : 0;
    if (aside >= 0)
        close(aside);
    return reason;
}

int spool_folder_remove(const struct spool_folder *folder, const struct spool_job *job)
{
    int reason = 0;
    VEC_EACH (agent, job->agents) {
        char *name = spool_name_write((struct spool_name){job->user, job->key, *agent});
        reason = unlinkat(folder->descriptor, name, 0) < 0 && errno != ENOENT ? errno : reason;
        free(name);
    }
    return reason;
}
