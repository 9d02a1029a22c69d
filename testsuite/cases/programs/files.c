// One process uses files in the wasteful way that the style names.
#include "alone.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RECORD = 16, BLOCK = 1 << 16 };

static char block[BLOCK];

static void must(bool worked)
{
    if (!worked)
        err(1, "%s", style);
}

static size_t step_bytes(void)
{
    return BLOCK * (size_t)(7 * strength);
}

NOINLINE static void write_records(int file)
{
    size_t size = planted ? RECORD : BLOCK;
    double start = watch_now();
    for (size_t done = 0; done < step_bytes(); done += size)
        must(pwrite(file, block, size, (off_t)done) > 0); // @write
    watch_claim("SmallIo", "write", watch_now() - start);
}

NOINLINE static void read_records(int file)
{
    size_t size = planted ? RECORD / 2 : BLOCK;
    must(ftruncate(file, (off_t)step_bytes()) == 0 && lseek(file, 0, SEEK_SET) == 0);
    double start = watch_now();
    for (size_t done = 0; done < step_bytes(); done += size)
        must(read(file, block, size) > 0); // @read
    watch_claim("SmallIo", "read", watch_now() - start);
}

NOINLINE static void log_lines(FILE *log)
{
    rewind(log);
    double start = watch_now();
    for (size_t done = 0; done < step_bytes(); done += RECORD) {
        fputs("energy is fine.\n", log);
        if (planted)
            fflush(log); // @flush
    }
    watch_claim("SmallIo", "flush", watch_now() - start);
}

NOINLINE static void look_for_input(void)
{
    static const char path[] = "./././././././././././././././././././././././././././././data";
    struct stat status;
    double start = watch_now();
    for (double end = start + EXTRA; planted && watch_now() < end;)
        for (int i = 0; i < 20; i++)
            must(stat(path, &status) == 0); // @stat
    watch_claim("MetadataStorm", "stat", watch_now() - start);
}

NOINLINE static void write_journal(int file)
{
    for (double end = watch_now() + EXTRA; watch_now() < end;) {
        must(pwrite(file, block, 8192, 0) > 0);
        COMPUTE_FOR(planted ? 0 : 2e-4);
        double start = watch_now();
        if (planted)
            fsync(file); // @sync
        watch_claim("FrequentSync", "sync", watch_now() - start);
    }
}

NOINLINE static void print_table(FILE *log)
{
    rewind(log);
    double start = watch_now();
    for (double end = start + EXTRA; planted && watch_now() < end;)
        fprintf(log, "%.300e %.300e\n", 1e300 / end, 1e-300 * end); // @text
    watch_claim("SlowIo", "text", watch_now() - start);
}

int main(int argc, char **argv)
{
    begin_alone(argc, argv);
    int file = open("data", O_RDWR | O_CREAT, 0600);
    FILE *log = fopen("log", "w");
    must(file >= 0 && log && setvbuf(log, block, _IOFBF, BLOCK) == 0);
    for (int step = 0; step < STEPS; step++) {
        COMPUTE_FOR(planted ? USUAL : 0.01);
        if (style_is("write"))
            write_records(file);
        else if (style_is("read"))
            read_records(file);
        else if (style_is("flush"))
            log_lines(log);
        else if (style_is("text"))
            print_table(log);
        else if (style_is("stat"))
            look_for_input();
        else
            write_journal(file);
    }
    return say_done();
}
