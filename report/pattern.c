/* Accesses from left to right. From the top down are the cache lines that they touch, in the order
 * of their addresses and without the gaps. */
#include "report/report.h"

#include <endian.h>
#include <string.h>

#ifdef HAVE_PNG
#include <png.h>

enum { WIDTH = 1024, HEIGHT = 640, DOT = 2, OUTCOMES = 4, LINE = 64 };

/* The outcomes are hit, cold, capacity and conflict. A later colour covers an earlier one. */
static const uint8_t COLOURS[1 + OUTCOMES][3] = {
    {255, 255, 255}, {170, 210, 170}, {0, 114, 178}, {230, 159, 0}, {204, 0, 51}};

static uint64_t access_at(const struct bytes *pattern, size_t index)
{
    uint64_t access;
    memcpy(&access, pattern->data + index * sizeof access, sizeof access);
    return le64toh(access);
}

static void draw(const struct bytes *pattern, uint8_t (*pixels)[WIDTH])
{
    size_t count = pattern->size / sizeof(uint64_t), distinct = 0;
    uint64_t *lines = xcalloc(count + 1, sizeof *lines);
    for (size_t i = 0; i < count; i++)
        lines[i] = access_at(pattern, i) / OUTCOMES / LINE;
    qsort(lines, count, sizeof *lines, compare_uint64);
    for (size_t i = 0; i < count; i++)
        if (!distinct || lines[i] != lines[distinct - 1])
            lines[distinct++] = lines[i];
    for (size_t i = 0; i < count && distinct; i++) {
        uint64_t access = access_at(pattern, i), line = access / OUTCOMES / LINE;
        size_t row =
            (size_t)((uint64_t *)bsearch(&line, lines, distinct, sizeof line, compare_uint64) -
                     lines);
        uint8_t colour = (uint8_t)(1 + access % OUTCOMES);
        for (size_t part = 0; part < (size_t)DOT * DOT; part++) {
            uint8_t *pixel = &pixels[row * (HEIGHT - DOT) / distinct + part / DOT]
                                    [i * (WIDTH - DOT) / count + part % DOT];
            *pixel = colour > *pixel ? colour : *pixel;
        }
    }
    free(lines);
}

void report_pattern(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)options;
    const struct db_study *study = snapshot->studies.items;
    while (!study->pattern.size)
        study++;
    uint8_t(*pixels)[WIDTH] = xcalloc(HEIGHT, sizeof *pixels);
    draw(&study->pattern, pixels);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = WIDTH,
                       .height = HEIGHT,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = COUNT_OF(COLOURS)};
    png_image_write_to_stdio(&image, out, 0, pixels, 0, COLOURS);
    free(pixels);
}

bool report_can_draw(void)
{
    return true;
}
#else
void report_pattern(FILE *out, struct db_snapshot *snapshot, const struct report_options *options)
{
    (void)out;
    (void)snapshot;
    (void)options;
}

bool report_can_draw(void)
{
    return false;
}
#endif
