/* Accesses from left to right. From the top down are the cache lines that they touch, in the order
 * of their addresses and without the gaps. */
#include "report/studies.h"

#ifdef HAVE_PNG
#include <png.h>

enum { WIDTH = 1024, HEIGHT = 640, DOT = 2, OUTCOMES = 4 };

/* The outcomes are hit, cold, capacity and conflict. A later colour covers an earlier one. */
static const uint8_t COLOURS[1 + OUTCOMES][3] = {
    {255, 255, 255}, {190, 196, 204}, {86, 180, 233}, {230, 159, 0}, {136, 34, 85}};

static void draw(const struct bytes *pattern, uint8_t (*pixels)[WIDTH])
{
    size_t count = db_pattern_length(pattern), distinct = 0,
           *rows = studies_rows(pattern, &distinct);
    for (size_t i = 0; i < count && distinct; i++) {
        uint8_t colour = (uint8_t)(1 + db_pattern_at(pattern, i).outcome);
        for (size_t part = 0; part < (size_t)DOT * DOT; part++) {
            uint8_t *pixel = &pixels[rows[i] * (HEIGHT - DOT) / distinct + part / DOT]
                                    [i * (WIDTH - DOT) / count + part % DOT];
            *pixel = colour > *pixel ? colour : *pixel;
        }
    }
    free(rows);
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
