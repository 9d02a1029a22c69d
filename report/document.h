/* What all JSON documents share. */
#pragma once

#include <jansson.h>

/* Has the number of the format. */
json_t *document_create(void);

/* Releases it too. */
void document_write(FILE *out, json_t *document);

/* Null for NULL, and for a number that is not finite. */
json_t *document_text(const char *value);
json_t *document_real(double value);

/* Seconds since the epoch, as UTC in ISO 8601. */
json_t *document_moment(double seconds);

/* Adds an empty object or array, and returns it to be filled. */
json_t *document_section(json_t *document, const char *name, json_t *empty);
