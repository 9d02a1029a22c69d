/* Within report/html/: the data that a template is filled with, and the frame around each page. */
#pragma once

#include "report/html/pages.h"
#include "report/words.h"

#include <jansson.h>

/* Any text as printable UTF-8; NULL for NULL. */
json_t *html_text(const char *text);

/* These leave out a text that is NULL or empty. The second takes names and texts in turn. */
void html_set(json_t *object, const char *name, const char *text);
json_t *html_fields(const char *const *pairs, size_t count);
#define HTML(...)                                                                                  \
    html_fields((const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* Appends the item to the parent's list of that name, sets `has_` and that name, and returns the
 * item. */
json_t *html_add(json_t *parent, const char *list, json_t *item);

/* Sets the object's `chart` to the data, which it takes over, as JSON that can stand in a script.
 */
json_t *html_chart(json_t *object, json_t *data);

/* A share as a width in CSS, and a number as it goes into an id. */
const char *html_width(struct words *words, double share);
const char *html_id(struct words *words, int64_t id);

/* Takes the data over. Their `title` is the page's. */
void html_write(FILE *out, const char *template, json_t *data);

/* The parts of a run's page. Each adds to `page`. */
void html_add_details(json_t *page, struct words *words);
void html_add_tree(json_t *page, struct words *words);
void html_add_charts(json_t *page, struct words *words, const struct db_pictures *pictures);
void html_add_timeline(json_t *page, struct words *words, const struct db_pictures *pictures,
                       int step, const char *label);
void html_add_loops(json_t *page, struct words *words);

/* The findings that have a part of their own, to which a link can lead, are the first so many. */
enum { HTML_DETAILS = 100 };
