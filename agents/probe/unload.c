/* The probe keeps none of the program's libraries loaded. After a dlclose(), an address may belong
 * to another library than before, so all that is known by an address is checked or dropped. */
#include "agents/probe/gomp_runtime.h"
#include "agents/probe/libraries.h"
#include "agents/probe/loader.h"

#include <dlfcn.h>
#include <errno.h>

EXPORT int dlclose(void *handle)
{
    int result = library_close(handle), saved = errno;
    if (result != 0)
        return result;
    runtimes_forget_unloaded();
    hooks_forget_unloaded();
    loader_forget_unloaded();
    if (probe_memory)
        probe_memory->unloads++;
    errno = saved;
    return 0;
}
