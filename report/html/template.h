/* Fills in the pages' templates, which are a small part of Mustache:
 *
 *   {{name}}             that member of the object in hand, escaped; {{.}} is a text in hand
 *   {{&name}}            the same as it is, for what is ours
 *   {{#name}}{{/name}}   for each item of an array, for an object, or once for anything else
 *   {{^name}}{{/name}}   if there is no such member
 *   {{*name}}            the section around it again, for each item of that array
 */
#pragma once

#include <jansson.h>

void template_fill(FILE *out, const char *template, const json_t *data);
