/* Call paths from a thread's registers and a copy of its stack, by the binaries' unwind tables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agents/wire/system.h"

/* A binary that some process has mapped. It lives as long as the `objects` that made it. */
struct object {
    uint64_t key;         /* the same on every node: from the build id, else from the path */
    const char *path;     /* "[vdso]" for the kernel's */
    const char *build_id; /* hexadecimal, or NULL */
    bool system, mpi;
    enum role role;
};

/* Addresses are the ELF file's own virtual addresses, and lie inside an instruction: a return
 * address is given less one. Code outside any binary has no object. */
struct frame {
    const struct object *object;
    uint64_t address;
};

struct registers {
    uint64_t pc, sp;
    uint64_t fp, link; /* 0 if not known; only aarch64 has a link register */
};

/* The binaries of a node, with their unwind rules, shared by its processes. */
struct objects *objects_create(void);
void objects_destroy(struct objects *objects);
/* Never NULL; a file that cannot be read has no build id and no rules. */
const struct object *objects_get(struct objects *objects, const char *path);

/* The mappings of one process. It reads them again when it meets an address that it lacks, and
 * keeps the last ones that it could read when the process is gone. */
struct space *space_create(struct objects *objects, int pid);
void space_destroy(struct space *space);
/* Reads the mappings now, as is needed after the process has unloaded a library. */
void space_refresh(struct space *space);

/* The binary of each mapping; NULL for one that holds no code of a binary. */
size_t space_mappings(const struct space *space);
const struct object *space_object(struct space *space, size_t index);

/* Fills `frames`, innermost first, as far as the copy reaches; `stack` starts at the stack pointer.
 * Returns how many: at least one. */
size_t space_unwind(struct space *space, struct registers registers, const void *stack, size_t size,
                    struct frame *frames, size_t capacity);
