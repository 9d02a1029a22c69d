/* What the meters of the class IoSite mean. */
#pragma once

/* A meter's kind; the data model's IoOperation. */
enum io_kind {
    IO_KIND_READ,
    IO_KIND_WRITE,
    IO_KIND_OPEN,
    IO_KIND_METADATA,
    IO_KIND_SYNC,
    IO_KIND_SEEK
};

enum io_count {
    IO_CALLS,
    IO_BYTES_READ,
    IO_BYTES_WRITTEN,
    /* These two are no sums: the end and the length of one recent call, drawn by its time. */
    IO_WITNESS_LEAVE,
    IO_WITNESS_TICKS
};

/* A site's calls on one file have a meter for each manner, and so traces of their own: a library
 * may write large pieces for one of the user's lines and small ones for another.
 *
 * The file's name is stored behind the two bytes IO_SYNCHRONOUS and IO_SMALL. Its label less the
 * manner is therefore a text that starts with the manner. */
enum io_manner { IO_PLAIN, IO_SMALL, IO_SYNCHRONOUS };

enum { IO_SMALL_BYTES = 4096 }; /* a call is small under this, which is stdio's own buffer */

static inline enum io_manner io_manner_of(const char *label)
{
    if (label && label[0] == IO_SYNCHRONOUS && label[1] == IO_SMALL)
        return IO_SYNCHRONOUS;
    return label && label[0] == IO_SMALL ? IO_SMALL : IO_PLAIN;
}
