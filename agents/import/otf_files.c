#include "agents/import/otf_files.h"

#include "base/alloc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 1 << 16, BETWEEN_BLOCKS = 128 };

/* The streams have no end marker, but a whole one ends between two blocks, and with a line. */
static bool inflate_file(FILE *in, FILE *out)
{
    unsigned char packed[CHUNK], plain[CHUNK], last = '\n';
    z_stream stream = {0};
    int status = inflateInit(&stream);
    while (status == Z_OK && (stream.avail_in = (uInt)fread(packed, 1, CHUNK, in))) {
        stream.next_in = packed;
        do {
            stream.next_out = plain;
            stream.avail_out = CHUNK;
            status = inflate(&stream, Z_SYNC_FLUSH);
            size_t size = fwrite(plain, 1, CHUNK - stream.avail_out, out);
            last = size ? plain[size - 1] : last;
        } while (status == Z_OK && !stream.avail_out);
        status = status == Z_BUF_ERROR ? Z_OK : status;
    }
    bool whole = status == Z_STREAM_END || (status == Z_OK && stream.data_type & BETWEEN_BLOCKS);
    inflateEnd(&stream);
    return whole && last == '\n';
}

static int unpack(FILE *in, const char *path, const char *copy, struct error *error)
{
    FILE *out = fopen(copy, "we");
    bool whole = out && inflate_file(in, out), stored = out && !ferror(out);
    if ((out && fclose(out) != 0) || !stored)
        return error_set(error, "%s: cannot unpack it to %s: %s; set TMPDIR", path, copy,
                         strerror(errno));
    return whole ? 0 : error_set(error, "%s: the file is cut short or damaged", path);
}

static int link_plain(FILE *in, const char *path, const char *copy, struct error *error)
{
    if (fseek(in, -1, SEEK_END) != 0 || fgetc(in) != '\n')
        return error_set(error, "%s: the file is cut short or damaged", path);
    char *target = realpath(path, NULL);
    int result = target && symlink(target, copy) == 0
                     ? 0
                     : error_set(error, "%s: %s", copy, strerror(errno));
    free(target);
    return result;
}

int otf_unpack(const char *stem, const char *ending, const char *folder, bool optional,
               struct error *error)
{
    char *plain = xprintf("%s.%s", stem, ending), *packed = xprintf("%s.z", plain),
         *copy = xprintf("%s/trace.%s", folder, ending);
    const char *path = access(plain, F_OK) < 0 && access(packed, F_OK) == 0 ? packed : plain;
    FILE *in = fopen(path, "rbe");
    int result = 0;
    if (in)
        result = (path == packed ? unpack : link_plain)(in, path, copy, error);
    else if (errno != ENOENT)
        result = error_set(error, "%s: %s", path, strerror(errno));
    else if (!optional)
        result =
            error_set(error, "%s: the archive lacks this file, and %s", plain, basename(packed));
    if (in)
        fclose(in);
    free(plain);
    free(packed);
    free(copy);
    return result;
}
