/* A spool file: what one agent has recorded of a job. It is named UID-JOB-AGENT.spool, with the
 * user's id in decimal and two keys in hexadecimal. After SPOOL_MAGIC come chunks: the size and the
 * CRC-32 of the contents, in four little-endian bytes each, and then whole wire records. */
#pragma once

#include "base/bytes.h"

#define SPOOL_SUFFIX ".spool"
#define SPOOL_FAMILY "Sounder spool "
#define SPOOL_MAGIC SPOOL_FAMILY "1\n"

enum { SPOOL_LIMIT = 256 << 20 }; /* bytes of a file */

struct spool_name {
    uint32_t user;
    uint64_t job, agent;
};

/* The caller frees it. */
char *spool_name_write(struct spool_name name);

/* False unless the text is exactly what spool_name_write would give. */
bool spool_name_read(const char *text, struct spool_name *name);

void spool_put_chunk(struct bytes *file, struct reader records);

enum spool_state {
    SPOOL_WHOLE,
    SPOOL_CUT, /* it ends within a chunk, as it does while that is being written */
    SPOOL_DAMAGED,
    SPOOL_NEWER, /* of a format that this version does not know */
};

/* Takes the next chunk off the file. It has contents only if it is whole. */
enum spool_state spool_take_chunk(struct reader *file, struct reader *contents);

/* Appends the records of the chunks, up to the first that is not whole. */
enum spool_state spool_unpack(struct reader file, struct bytes *records);
