/* Puts a file of another language into the program. */
#pragma once

/* Defines `const char name[]` as the file's contents and a NUL. The path starts at the project's
 * root; the Makefile finds these lines to know what to rebuild, so keep each on one line. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))
