/* Says which glibc it runs on, and whether its calls go to the probe. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    Dl_info provider;
    if (!dladdr(dlsym(RTLD_DEFAULT, "write"), &provider))
        return 1;
    printf("%s %s the probe\n", gnu_get_libc_version(),
           strstr(provider.dli_fname, "libsounder-probe") ? "with" : "without");
}
