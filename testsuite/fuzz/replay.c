/* Stands in for libFuzzer, so that any compiler can run the inputs that once failed. */
#include "base/alloc.h"
#include "testsuite/fuzz/fuzz.h"

#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat status;
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file && fstat(fileno(file), &status) == 0);
        size_t size = (size_t)status.st_size;
        uint8_t *data = xcalloc(size, 1);
        REQUIRE(fread(data, 1, size, file) == size);
        fclose(file);
        printf("%s\n", argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
