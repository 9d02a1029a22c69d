#include "engine/symbols_system.h"

#include "base/alloc.h"

#include <fnmatch.h>

static const char *const SYSTEM_HEADERS[] = {
    "/usr/include/*",          "/usr/lib/*",      "/usr/lib64/*",
    "*/include/c++/*",         "*/lib/gcc/*",     "*/lib/clang/*",
    "*/sysroot/usr/include/*", "*/ompi/mpi/cxx/*"};

bool symbols_is_system_header(const char *path)
{
    for (size_t i = 0; path && i < COUNT_OF(SYSTEM_HEADERS); i++)
        if (fnmatch(SYSTEM_HEADERS[i], path, 0) == 0)
            return true;
    return false;
}
