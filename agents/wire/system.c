#include "agents/wire/system.h"

#include "base/alloc.h"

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

bool binary_is_system(const char *path)
{
    if (!path)
        return false;
    char *name = xstrdup(basename(path));
    bool system = strcmp(path, "[vdso]") == 0, library = cut_to_stem(name);
    for (size_t i = 0; library && !system && i < COUNT_OF(SYSTEM_LIBRARIES); i++)
        system = fnmatch(SYSTEM_LIBRARIES[i], name, 0) == 0;
    free(name);
    return system;
}
