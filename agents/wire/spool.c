#include "agents/wire/spool.h"

#include "base/alloc.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

char *spool_name_write(struct spool_name name)
{
    return xprintf("%" PRIu32 "-%016" PRIx64 "-%016" PRIx64 SPOOL_SUFFIX, name.user, name.job,
                   name.agent);
}

bool spool_name_read(const char *text, struct spool_name *name)
{
    char *end;
    *name = (struct spool_name){.user = (uint32_t)strtoul(text, &end, 10)};
    name->job = *end ? strtoull(end + 1, &end, 16) : 0;
    name->agent = *end ? strtoull(end + 1, &end, 16) : 0;
    char *written = spool_name_write(*name);
    bool same = strcmp(written, text) == 0;
    free(written);
    return same;
}

static uint32_t checksum(const void *data, size_t size)
{
    return (uint32_t)crc32_z(0, data, size);
}

void spool_put_chunk(struct bytes *file, struct reader records)
{
    uint32_t header[2] = {htole32((uint32_t)records.size),
                          htole32(checksum(records.data, records.size))};
    bytes_put(file, header, sizeof header);
    bytes_put(file, records.data, records.size);
}

static bool begins_like(struct reader file, const char *text)
{
    return !file.size ||
           memcmp(file.data, text, file.size < strlen(text) ? file.size : strlen(text)) == 0;
}

enum spool_state spool_take_chunk(struct reader *file, struct reader *contents)
{
    uint32_t header[2];
    const void *start = reader_take(file, sizeof header);
    if (!start)
        return SPOOL_CUT;
    memcpy(header, start, sizeof header);
    size_t size = le32toh(header[0]);
    *contents = (struct reader){.data = reader_take(file, size), .size = size};
    if (!size || size > SPOOL_LIMIT ||
        (contents->data && checksum(contents->data, size) != le32toh(header[1])))
        return SPOOL_DAMAGED;
    return contents->data ? SPOOL_WHOLE : SPOOL_CUT;
}

enum spool_state spool_unpack(struct reader file, struct bytes *records)
{
    if (!begins_like(file, SPOOL_MAGIC))
        return begins_like(file, SPOOL_FAMILY) ? SPOOL_NEWER : SPOOL_DAMAGED;
    reader_take(&file, strlen(SPOOL_MAGIC));
    while (file.size && !file.failed) {
        struct reader contents;
        enum spool_state state = spool_take_chunk(&file, &contents);
        if (state != SPOOL_WHOLE)
            return state;
        bytes_put(records, contents.data, contents.size);
    }
    return file.failed ? SPOOL_CUT : SPOOL_WHOLE;
}
