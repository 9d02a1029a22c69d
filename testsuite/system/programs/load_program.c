/* Runs the main function of a shared library, as an interpreter loads an extension: MPI comes in
 * late, and its symbols stay out of the global scope. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(library != NULL);
    return ((int (*)(void))dlsym(library, "main"))();
}
