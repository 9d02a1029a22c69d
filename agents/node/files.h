/* Reads the small text files of /proc and /sys. */
#pragma once

/* The text of the file at the formatted path, which the caller frees; empty if it cannot be read.
 */
char *file_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
