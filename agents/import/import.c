/* Tells the formats apart. */
#include "agents/import/import.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef HAVE_OTF2
#define OTF2_READER import_otf2
#else
#define OTF2_READER NULL
#endif
#ifdef HAVE_OTF
#define OTF_READER import_otf
#else
#define OTF_READER NULL
#endif

static const struct format {
    const char *name, *suffix, *library;
    int (*read)(struct import *import, const char *path, struct error *error);
} formats[] = {{"otf2", ".otf2", "libotf2", OTF2_READER},
               {"otf", ".otf", "libotf", OTF_READER},
               {"perf", ".data", NULL, import_perf}};

const char *import_missing(void)
{
    return formats[0].read   ? (formats[1].read ? NULL : "OTF")
           : formats[1].read ? "OTF2"
                             : "OTF2 and OTF";
}

void import_lacks(struct import *import, const char *const *names, const char *reason)
{
    for (; *names; names++)
        wire_put_lack(&import->records, &(struct wire_lack){*names, reason});
}

static const struct format *format_by_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(formats); i++)
        if (strcmp(suffix, formats[i].suffix) == 0)
            return &formats[i];
    return NULL;
}

static int is_anchor(const struct dirent *entry)
{
    return format_by_name(entry->d_name) != NULL;
}

/* The caller frees the result. */
static char *anchor_in(const char *folder, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_anchor, alphasort);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *anchor = count == 1 ? xprintf("%s%s%s", folder, slash, entries[0]->d_name) : NULL;
    if (count < 0)
        error_set(error, "%s: %s", folder, strerror(errno));
    else if (count == 0)
        error_set(error, "%s: the folder has no .otf2, .otf or perf.data file", folder);
    else if (count > 1)
        error_set(error, "%s: the folder has several traces, such as %s and %s; name one", folder,
                  entries[0]->d_name, entries[1]->d_name);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return anchor;
}

static int read_file(struct import *import, const char *path, struct error *error)
{
    char magic[8] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, "%s: %s", path, strerror(errno));
    bool perf =
        fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "PERFILE2", sizeof magic) == 0;
    fclose(file);
    const struct format *format = format_by_name(perf ? ".data" : path);
    if (!format || (format->read == import_perf && !perf))
        return error_set(
            error,
            "%s: this is not the .otf2 or .otf file of an archive, nor what `perf record` writes",
            path);
    if (!format->read)
        return error_set(error, "%s: Sounder was built without %s; install that, and build again",
                         path, format->library);
    import->format = format->name;
    return format->read(import, path, error);
}

int import_file(struct import *import, const char *path, struct error *error)
{
    import->records.socket = -1;
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return error_set(error, "%s: this is neither a file nor a folder", path);
    char *anchor = S_ISDIR(status.st_mode) ? anchor_in(path, error) : xstrdup(path);
    int result = anchor ? read_file(import, anchor, error) : -1;
    free(anchor);
    return result;
}
