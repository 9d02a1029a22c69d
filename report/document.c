#include "report/document.h"

#include "report/page.h"

#include <math.h>
#include <time.h>

enum { JSON_FORMAT = 1, DIGITS = 9 };

json_t *document_create(void)
{
    return json_pack("{si}", "format", JSON_FORMAT);
}

/* Escaping all beyond ASCII keeps control characters from a terminal. */
void document_write(FILE *out, json_t *document)
{
    json_dumpf(document, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    fputc('\n', out);
    json_decref(document);
}

json_t *document_text(const char *value)
{
    if (!value)
        return json_null();
    char *valid = page_utf8(value);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

json_t *document_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *document_section(json_t *document, const char *name, json_t *empty)
{
    json_object_set_new(document, name, empty);
    return empty;
}

json_t *document_moment(double seconds)
{
    char buffer[64];
    struct tm parts;
    if (!(fabs(seconds) < 1e15) || !gmtime_r(&(time_t){(time_t)seconds}, &parts) ||
        !strftime(buffer, sizeof buffer, "%FT%TZ", &parts))
        return json_null();
    return json_string(buffer);
}
