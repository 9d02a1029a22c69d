#include "cli/geometry.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_LINE = 64, MOST_WAYS = 64, LARGEST = 1 << 30 };

static double read_size(const char **text)
{
    static const char units[] = "KMG";
    char *end;
    double size = strtod(*text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    *text = end + (unit != NULL);
    *text += strspn(*text, "iIbB ");
    return unit ? size * (double)(1 << 10 * (unit - units + 1)) : size;
}

static bool read_item(const char **text, struct caches *caches)
{
    if (strncasecmp(*text, "line=", strlen("line=")) == 0) {
        *text += strlen("line=");
        double line = read_size(text);
        caches->line = line >= USUAL_LINE / 2.0 && line <= 4096 ? (uint32_t)line : 0;
        return __builtin_popcount(caches->line) == 1;
    }
    double size = read_size(text);
    if (**text != ':' || caches->count == MOST_LEVELS || !(size >= 1 && size <= LARGEST))
        return false;
    ++*text;
    double ways = read_size(text);
    if (!(ways >= 1 && ways <= MOST_WAYS))
        return false;
    caches->levels[caches->count++] = (struct cache_level){(uint64_t)size, (uint32_t)ways};
    return true;
}

int geometry_parse(const char *text, struct caches *caches, struct error *error)
{
    *caches = (struct caches){.line = USUAL_LINE};
    bool valid = true;
    for (const char *rest = text; valid && *rest; rest += strspn(rest, ", "))
        valid = read_item(&rest, caches) && (!*rest || *rest == ',');
    if (!valid || !caches->count)
        return error_set(error,
                         "expected up to four levels of at most 1G and 64 ways, such as "
                         "32K:8,1M:16,line=64, not '%s'",
                         text);
    for (uint32_t i = 0; i < caches->count; i++)
        if (caches->levels[i].size % ((uint64_t)caches->levels[i].ways * caches->line))
            return error_set(error, "the size of level %u is no multiple of its ways times a line",
                             i + 1);
    return 0;
}
