/* Gives files their labels. A program may touch millions, so past a few of a kind they share one:
 * first out/step#.dat, then all of out/, and at last all other files. */
#include "agents/probe/io.h"
#include "agents/probe/own_stack.h"
#include "base/hash.h"

enum {
    LONGEST_NAME = 200,
    NAMES_OF_A_PATTERN = 16,
    PATTERNS_OF_A_FOLDER = 32,
    NAMES = 256,
    PATTERNS = 128,
    FOLDERS = 64,
    SLOTS = 2048
};

/* What is known of a name, a pattern or a folder. */
struct group {
    _Atomic uint64_t key;
    _Atomic uint32_t label;   /* 0 until a call has been put down to the group itself */
    _Atomic uint32_t members; /* that have asked for a group of their own */
};

/* A name, behind the two bytes that agents/wire/io.h describes. */
struct text {
    char manners[2];
    char name[LONGEST_NAME + 2];
};

static struct group groups[SLOTS];

/* The quotas leave most slots free, so the search ends. */
static struct group *find_group(const char *name, bool add)
{
    uint64_t key = hash_text(0, name) | 1;
    for (uint64_t i = key >> 1;; i++) {
        struct group *group = &groups[i % SLOTS];
        uint64_t found = group->key;
        if (!found && !add)
            return NULL;
        if (found == key || (!found && atomic_compare_exchange_strong(&group->key, &found, key)) ||
            found == key)
            return group;
    }
}

static bool take_one(_Atomic uint32_t *taken, uint32_t quota)
{
    return *taken < quota && (*taken)++ < quota;
}

/* The name's group. A new one needs room among its parent's members and in the process. */
static struct group *admit(const char *name, struct group *parent, uint32_t members,
                           _Atomic uint32_t *taken, uint32_t quota)
{
    struct group *group = find_group(name, false);
    if (group || (parent && !take_one(&parent->members, members)) || !take_one(taken, quota))
        return group;
    return find_group(name, true);
}

static uint32_t label_of(struct group *group, const char *name)
{
    if (!group->label) {
        struct text text = {{IO_SYNCHRONOUS, IO_SMALL}, ""};
        memcpy(text.name, name, strlen(name));
        uint32_t start = probe_text((const char *)&text);
        group->label = start ? start + sizeof text.manners : 0;
    }
    return group->label;
}

/* The length of the part of a path that says that it is installed software, or 0. An interpreter
 * looks at hundreds of those before the program opens its first file. */
static size_t installed_part(const char *path)
{
    static const char *const roots[] = {"/usr/lib/", "/usr/lib64/", "/usr/share/", "/lib/",
                                        "/etc/"};
    const char *python = strstr(path, "/lib/python");
    for (size_t i = 0; *path == '/' && i < sizeof roots / sizeof *roots; i++)
        if (strncmp(path, roots[i], strlen(roots[i])) == 0)
            return strlen(roots[i]);
    return python ? (size_t)(python - path) + strlen("/lib/") : 0;
}

/* Copies the path, or the end of a long one. */
static void tidy(const char *path, char *name)
{
    while (path[0] == '.' && path[1] == '/' && path[2])
        path += 2;
    size_t installed = installed_part(path), length = installed ? installed : strlen(path);
    size_t cut = length > LONGEST_NAME ? length - LONGEST_NAME : 0;
    for (size_t i = cut; i < length; i++)
        *name++ = (char)(cut && i < cut + 3 ? '.' : (unsigned char)path[i] < ' ' ? '?' : path[i]);
    memcpy(name, installed ? "*" : "\0", 2);
}

/* isdigit() needs the locale, which a constructor may not have yet. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static void fold_numbers(const char *name, char *pattern)
{
    for (; *name; name++)
        if (!is_digit(*name))
            *pattern++ = *name;
        else if (!is_digit(name[1]))
            *pattern++ = '#';
    *pattern = '\0';
}

static void fold_folder(const char *pattern, char *folder)
{
    const char *slash = strrchr(pattern, '/');
    size_t length = slash ? (size_t)(slash + 1 - pattern) : 0;
    memcpy(folder, pattern, length);
    memcpy(folder + length, "*", 2);
}

static uint32_t find_label(const char *path)
{
    static _Atomic uint32_t names, patterns, folders;
    static struct group others;
    char name[LONGEST_NAME + 2], pattern[sizeof name], folder[sizeof name];
    tidy(path, name);
    struct group *own = find_group(name, false);
    if (own)
        return label_of(own, name);
    fold_numbers(name, pattern);
    fold_folder(pattern, folder);
    struct group *in_folder = admit(folder, NULL, 0, &folders, FOLDERS);
    struct group *alike = admit(pattern, in_folder, PATTERNS_OF_A_FOLDER, &patterns, PATTERNS);
    own = alike ? admit(name, alike, NAMES_OF_A_PATTERN, &names, NAMES) : NULL;
    if (own)
        return label_of(own, name);
    if (alike)
        return label_of(alike, pattern);
    return in_folder ? label_of(in_folder, folder) : label_of(&others, "other files");
}

struct labelling {
    const char *path;
    uint32_t label;
};

static void label_file(void *context)
{
    struct labelling *labelling = context;
    labelling->label = find_label(labelling->path);
}

uint32_t io_file(const char *path)
{
    if (!probe_memory || !path)
        return 0;
    const struct group *known = find_group(path, false);
    struct labelling labelling = {path, known ? known->label : 0};
    if (!labelling.label)
        own_stack_run(label_file, &labelling);
    return labelling.label;
}
