#include "cli/output.h"

#include "base/alloc.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *output_job(struct arena *arena)
{
    const char *job = process_job();
    return job ? job : arena_printf(arena, "%d", (int)getpid());
}

const char *output_name(struct arena *arena, const char *pattern, const char *job)
{
    char *name = arena_alloc(arena, strlen(pattern) * (strlen(job) + 1) + 1), *end = name;
    for (const char *c = pattern; *c; c++) {
        if (c[0] == '%' && c[1] == 'j') {
            for (const char *j = job; *j; j++)
                *end++ = (char)(*j == '/' ? '_' : *j);
            c++;
        } else {
            c += c[0] == '%' && c[1] == '%';
            *end++ = *c;
        }
    }
    return name;
}

bool output_is_standard(const char *name)
{
    return strcmp(name, "-") == 0;
}

static int fail(const char *name, int number, struct error *error)
{
    return error_set(error, "cannot write %s: %s",
                     output_is_standard(name) ? "standard output" : name,
                     number == ENOENT   ? "its folder does not exist or takes no files"
                     : number == EISDIR ? "it is a folder"
                                        : strerror(number));
}

static int check_existing(const char *name, const char *db, struct error *error)
{
    struct stat file, database;
    if (stat(name, &file) < 0 || access(name, W_OK) < 0)
        return fail(name, errno, error);
    if (S_ISDIR(file.st_mode))
        return fail(name, EISDIR, error);
    if (stat(db, &database) == 0 && database.st_dev == file.st_dev &&
        database.st_ino == file.st_ino)
        return error_set(error, "cannot write %s: it is the database", name);
    return 0;
}

int output_check(const char *name, const char *db, struct error *error)
{
    if (output_is_standard(name))
        return 0;
    int created = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (created < 0 && errno != EEXIST)
        return fail(name, errno, error);
    int result = check_existing(name, db, error);
    if (created >= 0) {
        unlink(name);
        close(created);
    }
    return result;
}

FILE *output_open(const char *name, const char *db, struct error *error)
{
    if (output_check(name, db, error) < 0)
        return NULL;
    FILE *out = output_is_standard(name) ? stdout : fopen(name, "we");
    if (!out)
        fail(name, errno, error);
    return out;
}

int output_close(FILE *out, const char *name, struct error *error)
{
    int result = fflush(out) != 0 || ferror(out) ? fail(name, errno, error) : 0;
    clearerr(out);
    if (out != stdout && fclose(out) != 0)
        result = fail(name, errno, error);
    return result;
}
