#include "report/html/html.h"

#include "base/embed.h"
#include "base/version.h"
#include "report/html/template.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

EMBED(html_frame, "report/html/frame.html");
EMBED(html_style, "report/html/page.css");
EMBED(html_d3, "d3.js");
EMBED(html_charts_script, "report/html/charts.js");
EMBED(html_timeline_script, "report/html/timeline.js");
EMBED(html_ranks_script, "report/html/ranks.js");
EMBED(html_flame_script, "report/html/flame.js");
EMBED(html_readings_script, "report/html/readings.js");
EMBED(html_accesses_script, "report/html/accesses.js");
EMBED(html_histories_script, "report/html/histories.js");

enum { DIGITS = 7 };

bool html_has_charts(void)
{
    return *html_d3;
}

json_t *html_text(const char *text)
{
    char *printable = text ? page_printable(text) : NULL;
    json_t *string = json_string(printable);
    free(printable);
    return string;
}

void html_set(json_t *object, const char *name, const char *text)
{
    if (text && *text)
        json_object_set_new(object, name, html_text(text));
}

json_t *html_fields(const char *const *pairs, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i + 1 < count; i += 2)
        html_set(object, pairs[i], pairs[i + 1]);
    return object;
}

json_t *html_add(json_t *parent, const char *list, json_t *item)
{
    if (!json_object_get(parent, list)) {
        char *flag = xprintf("has_%s", list);
        json_object_set_new(parent, flag, json_true());
        json_object_set_new(parent, list, json_array());
        free(flag);
    }
    json_array_append_new(json_object_get(parent, list), item);
    return item;
}

/* No "<" is left, so no name can end the script. */
json_t *html_chart(json_t *object, json_t *data)
{
    static const char escape[] = "\\u003c";
    char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    struct bytes safe = {0};
    for (char *rest = text, *part; (part = strsep(&rest, "<"));) {
        bytes_put(&safe, part, strlen(part));
        if (rest)
            bytes_put(&safe, escape, strlen(escape));
    }
    json_object_set_new(object, "chart", json_stringn((const char *)safe.data, safe.size));
    bytes_free(&safe);
    free(text);
    json_decref(data);
    return object;
}

const char *html_width(struct words *words, double share)
{
    return words_format(words, "%.1f%%", 100 * fmin(fmax(share, 0), 1));
}

const char *html_id(struct words *words, int64_t id)
{
    return words_format(words, "%" PRId64, id);
}

void html_write(FILE *out, const char *template, json_t *data)
{
    const char *const scripts[] = {
        html_d3,           html_charts_script,   html_timeline_script, html_ranks_script,
        html_flame_script, html_readings_script, html_accesses_script, html_histories_script};
    char *body = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&body, &size);
    template_fill(stream, template, data);
    fclose(stream);
    json_t *frame = json_pack("{sOssssss}", "title", json_object_get(data, "title"), "style",
                              html_style, "body", body, "version", SOUNDER_VERSION);
    for (size_t i = 0;
         html_has_charts() && strstr(body, "<figure data-chart") && i < COUNT_OF(scripts); i++)
        html_add(frame, "scripts", json_string(scripts[i]));
    template_fill(out, html_frame, frame);
    json_decref(frame);
    json_decref(data);
    free(body);
}
