/*
 * host.c - loads plugins as PostgreSQL does, with RTLD_GLOBAL, and prints
 * which file holds the copy of the library that each one calls.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
        const char *(*version_text)(void);
        Dl_info owner;

        if (plugin == NULL) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        *(void **)&version_text = dlsym(plugin, "version_text");
        if (version_text == NULL || dladdr(version_text(), &owner) == 0)
            return 1;
        printf("%s ", owner.dli_fname);
    }
    return 0;
}
