#include "engine/symbols_system.h"

#include "base/alloc.h"
#include "engine/symbols.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* Names of libraries, without version and extension. */
static const char *const SYSTEM_LIBRARIES[] = {
    /* the C library and the loader */
    "libc", "libm", "libmvec", "libpthread", "librt", "libdl", "libutil", "ld", "ld-linux*",
    /* language runtimes */
    "libstdc++", "libc++", "libc++abi", "libgcc_s", "libatomic", "libgfortran", "libquadmath",
    "libgomp", "libomp", "libiomp5",
    /* allocators */
    "libjemalloc", "libtcmalloc*", "libtbbmalloc*", "libmimalloc",
    /* MPI */
    "libmpi", "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi*", "libmpi_java", "libmpi_cray*",
    "libmpi_gnu*", "libmpi_intel*", "libmpich", "libmpichcxx", "libmpichfort", "libmpicxx",
    "libmpifort", "libopen-pal", "libopen-rte", "libompitrace", "mca_*", "libmca_*", "pmix_mca_*",
    "libpmi", "libpmi2", "libpmix", "libevent", "libevent_core", "libevent_pthreads", "libhwloc",
    /* networks */
    "libuc[cmpst]", "libuc[cmpst]_*", "libfabric", "libpsm2", "libpsm_infinipath", "libpsm3*",
    "libpsmx2*", "libibverbs", "librdmacm", "libmlx[45]", "lib*-rdmav[0-9]*", "libxpmem",
    /* ours */
    "libsounder-*"};

static const char *const SYSTEM_HEADERS[] = {
    "/usr/include/*",          "/usr/lib/*",      "/usr/lib64/*",
    "*/include/c++/*",         "*/lib/gcc/*",     "*/lib/clang/*",
    "*/sysroot/usr/include/*", "*/ompi/mpi/cxx/*"};

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

/* Cuts libc.so.6 and libc-2.28.so down to libc. Returns false if it is no library's name. */
static bool cut_to_stem(char *name)
{
    char *extension = strstr(name, ".so");
    if (!extension || (extension[3] && extension[3] != '.'))
        return false;
    *extension = '\0';
    for (char *dash = name; (dash = strchr(dash, '-')); dash++) {
        if (isdigit((unsigned char)dash[1])) {
            *dash = '\0';
            break;
        }
    }
    return true;
}

bool symbols_is_system(const char *path)
{
    if (!path)
        return false;
    char *name = xstrdup(basename(path));
    bool system =
        strcmp(path, "[vdso]") == 0 ||
        (cut_to_stem(name) && matches_any(name, SYSTEM_LIBRARIES, COUNT_OF(SYSTEM_LIBRARIES)));
    free(name);
    return system;
}

bool symbols_is_system_header(const char *path)
{
    return path && matches_any(path, SYSTEM_HEADERS, COUNT_OF(SYSTEM_HEADERS));
}
