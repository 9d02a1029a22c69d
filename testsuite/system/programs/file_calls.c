/* Calls on files whose results and errno a search must not change. It prints them all. */
#include "testsuite/system/programs/common.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BLOCKS = 2000, BLOCK = 8192 };

#define SHOW(call) (errno = 0, show(#call, (long)(call)))

static void show(const char *call, long result)
{
    int number = errno;
    printf("%s: %ld, errno %d\n", call, result, result < 0 ? number : 0);
}

static void failures(void)
{
    struct stat status;
    char byte;
    SHOW(open("missing/file", O_RDONLY));
    SHOW(read(-1, &byte, 1));
    SHOW(write(999, &byte, 1));
    SHOW(stat((const char *)8, &status));
    SHOW(unlink("missing"));
    SHOW(fopen("missing/file", "r") ? 0 : -1);
    SHOW(fsync(-1));
}

static void streams(void)
{
    char line[32] = "";
    int number = 0;
    double real = 0;
    FILE *file = fopen("text", "w+");
    SHOW(fprintf(file, "%d %f %s\n", 42, 2.5, "words"));
    SHOW(fputs("second line\n", file) >= 0);
    SHOW(fseek(file, 0, SEEK_SET));
    SHOW(fscanf(file, "%d %lf", &number, &real)); // NOLINT(cert-err34-c)
    SHOW(fgets(line, sizeof line, file) == line);
    SHOW(fread(line, 1, 6, file));
    SHOW(fclose(file));
    printf("%d %f %s\n", number, real, line);
}

static void blocks(void)
{
    static char block[BLOCK];
    struct stat status;
    int file = open("blocks.dat", O_CREAT | O_RDWR, 0640);
    for (int i = 0; i < BLOCKS; i++)
        CHECK(writev(file, &(struct iovec){block, sizeof block}, 1) == sizeof block);
    for (int i = 0; i < BLOCKS / 2; i++)
        CHECK(pread(file, block, sizeof block, (off_t)i * BLOCK) == sizeof block);
    SHOW(close(file));
    SHOW(stat("blocks.dat", &status));
    printf("mode %o\n", status.st_mode & 0700);
}

int main(void)
{
    failures();
    streams();
    blocks();
    return 0;
}
