/* The message that a failing function leaves for its caller. */
#pragma once

struct error {
    char text[1024];
};

/* Stores the message unless `error` is NULL. Returns -1, so that a caller can return the result. */
int error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
