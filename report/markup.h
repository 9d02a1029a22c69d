/* Users' text in the formats that would otherwise take it for more. */
#pragma once

#include <stdio.h>

/* For an element or an attribute. */
void markup_xml(FILE *out, const char *text);

/* A comma and a field, after RFC 4180. NULL and NaN are empty. */
void markup_csv_text(FILE *out, const char *text);
void markup_csv_number(FILE *out, double number);
