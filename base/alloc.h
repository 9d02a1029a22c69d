/* Allocation that ends the process when memory runs out. The probe must not use it. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));

/* Copies a string; NULL stays NULL. */
char *xstrdup(const char *text);

/* Formats into a new string, which the caller frees. */
char *xprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvprintf(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* Formats onto the end of the allocated string *text, which may be NULL. */
void xappend(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));
