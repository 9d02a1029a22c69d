/* The nest's instructions, decoded, and which of them its branches and addresses depend on. */
#pragma once

#include "agents/wire/study.h"
#include "base/error.h"

#include <Zydis/Zydis.h>

/* A bit for each register, two for the flags, and one for each variable at a fixed address. */
__extension__ typedef unsigned __int128 resources;

enum { FIRST_VECTOR = 16, FIRST_MASK = 48, CARRY = 56, OTHER_FLAGS, FIRST_SLOT = 64, SLOTS = 64 };
enum { EXIT = -1, NOWHERE = -2 };

#define RESOURCE(number) ((resources)1 << (number))

struct operation {
    struct studied *facts;
    ZydisDecodedInstruction code;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const ZydisDecodedOperand *memory; /* that it accesses, or NULL */
    int next, jump;                    /* indices, or EXIT or NOWHERE */
    unsigned lanes;                    /* of a gather or a scatter; else 0 */
    bool loads, stores;
    bool fixed;  /* its address never changes */
    bool rigid;  /* its access is masked or scattered, and stays as it is */
    bool pinned; /* what it stores is loaded again, to steer */
    resources reads, writes, kills;
    resources locates; /* what it must have right, so as not to fault */

    /* From the trace. */
    bool moves; /* from line to line */
    bool stays; /* mostly at the address of the last time */
    bool feeds; /* one of the next iterations loads what it stores */
};

struct body {
    struct study *study;
    struct operation *operations;
    int count;
    uint64_t bias; /* from the binary's addresses to the process's */
    resources used, carried;
    bool vex;
};

/* Fails for a nest that cannot be copied. Entries that cannot are no longer entries. */
int body_decode(struct body *body, struct study *study, struct error *error);
void body_free(struct body *body);

/* Works out `steers`, `carries`, `chases` and the study's counts of operations; again after
 * pinning. */
void body_slice(struct body *body);

/* The index of the instruction at an address of the binary's, or EXIT. */
int body_find(const struct body *body, uint64_t address);

/* Its resource's number, or -1. */
int register_number(ZydisRegister name);

#define OPERATIONS_EACH(each, body)                                                                \
    for (struct operation * (each) = (body)->operations;                                           \
         (each) < (body)->operations + (body)->count; (each)++)

static inline bool operation_branches(const struct operation *operation)
{
    return operation->jump != NOWHERE && operation->next != NOWHERE;
}
