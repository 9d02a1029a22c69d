/* A frame is the record's size in four bytes, its type in one, and its fields. */
#include "agents/wire/wire.h"

#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HEADER = 5, READ_AT_ONCE = 4 << 20 };

static void bytes_put_blob(struct bytes *bytes, struct reader blob)
{
    bytes_put_uint(bytes, blob.size);
    bytes_put(bytes, blob.data, blob.size);
}

static struct reader reader_blob(struct reader *reader)
{
    size_t size = reader_uint(reader);
    const void *data = reader_take(reader, size);
    return (struct reader){.data = data, .size = data ? size : 0};
}

static size_t begin_frame(struct link *link, enum wire_type type)
{
    bytes_put(&link->out, (uint8_t[HEADER]){[4] = (uint8_t)type}, HEADER);
    return link->out.size;
}

static void end_frame(struct link *link, size_t start)
{
    uint32_t size = htole32((uint32_t)(link->out.size - start));
    memcpy(link->out.data + start - HEADER, &size, sizeof size);
    if (link->broken)
        link->out.size = 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `fields` is statements
#define FIELD(type, name) bytes_put_##type(&link->out, record->name);
#define WIRE(name, fields)                                                                         \
    void wire_put_##name(struct link *link, const struct wire_##name *record)                      \
    {                                                                                              \
        size_t start = begin_frame(link, WIRE_TYPE_##name);                                        \
        fields end_frame(link, start);                                                             \
    }
#include "agents/wire/records.def"

#define FIELD(type, name) record->name = reader_##type(&frame);
#define WIRE(name, fields)                                                                         \
    bool wire_get_##name(struct reader frame, struct wire_##name *record)                          \
    {                                                                                              \
        fields return !frame.failed && !frame.size;                                                \
    }
#include "agents/wire/records.def"

// NOLINTEND(bugprone-macro-parentheses)

void link_tune(const struct link *link)
{
    setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(link->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(link->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){60}, sizeof(int));
    setsockopt(link->socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
}

void link_close(struct link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    bytes_free(&link->in);
    bytes_free(&link->out);
    *link = (struct link){.socket = -1, .broken = true};
}

void link_flush(struct link *link)
{
    if (link->broken || link->socket < 0 || !link->out.size)
        return;
    ssize_t sent = send(link->socket, link->out.data, link->out.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        bytes_drop(&link->out, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        link->broken = true;
}

void link_receive(struct link *link)
{
    bytes_drop(&link->in, link->taken);
    link->taken = 0;
    uint8_t chunk[64 * 1024];
    for (size_t total = 0; !link->broken && total < READ_AT_ONCE; total += sizeof chunk) {
        ssize_t size = recv(link->socket, chunk, sizeof chunk, MSG_DONTWAIT);
        if (size > 0)
            bytes_put(&link->in, chunk, (size_t)size);
        else if (size == 0 || (errno != EAGAIN && errno != EINTR))
            link->broken = true;
        if (size < (ssize_t)sizeof chunk)
            break;
    }
}

bool link_next(struct link *link, size_t limit, enum wire_type *type, struct reader *frame)
{
    size_t available = link->in.size - link->taken;
    if (available < HEADER)
        return false;
    const uint8_t *start = link->in.data + link->taken;
    uint32_t size;
    memcpy(&size, start, sizeof size);
    size = le32toh(size);
    if (size > limit)
        link->broken = true;
    if (size > limit || size > available - HEADER)
        return false;
    *type = start[4];
    *frame = (struct reader){.data = start + HEADER, .size = size};
    link->taken += HEADER + size;
    return true;
}

bool wire_next(struct reader *stream, enum wire_type *type, struct reader *frame)
{
    struct link link = {.in = {.data = (uint8_t *)stream->data, .size = stream->size}};
    bool found = link_next(&link, WIRE_LIMIT, type, frame);
    stream->failed |= !found && stream->size;
    return found && reader_take(stream, link.taken);
}
