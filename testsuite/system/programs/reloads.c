/* Puts each library of its arguments in the place of one file, loads that, runs its kernel and
 * unloads it. A library after the word "keep" stays. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_KEPT = 8 };

typedef int kernel(void);

int main(int count, char **arguments)
{
    kernel *kept[MOST_KEPT];
    int kept_count = 0;
    for (int i = 1; i < count; i++) {
        int keeps = strcmp(arguments[i], "keep") == 0;
        i += keeps;
        unlink("kernel.so");
        if (symlink(arguments[i], "kernel.so") != 0)
            return 1;
        void *library = dlopen(keeps ? arguments[i] : "./kernel.so", RTLD_NOW);
        if (!library)
            return 2;
        kernel *run = (kernel *)dlsym(library, "kernel");
        if (run)
            printf("%d ", run());
        if (!keeps)
            dlclose(library);
        else if (run && kept_count < MOST_KEPT)
            kept[kept_count++] = run;
    }
    for (int i = 0; i < kept_count; i++)
        printf("%d ", kept[i]());
    puts("");
}
