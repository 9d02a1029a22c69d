/* What becomes of one instruction in each variant. */
#pragma once

#include "agents/lab/assembler.h"

struct recipe {
    enum variant_kind kind;
    int variable; /* for VARIANT_L1: the only one that is moved there, or NO_VARIABLE for all */
    int branch;   /* for VARIANT_PREDICTABLE, with the way that it goes */
    bool taken;
    bool traced;  /* it writes a record of each access, branch and iteration */
    bool counted; /* the counter stays in memory, where it can be read after an interruption */
    bool whole;   /* it runs to the nest's end or not at all, and so is not slowed by a counter */
};

struct rewriter {
    struct assembler *assembler;
    const struct body *body;
    struct recipe recipe;
    int constant;     /* a vector register that nothing uses, or -1 */
    unsigned scratch; /* lines that were given out */
};

/* A record has an address or a branch's way in its low bits, and above them an instruction's index.
 */
enum { RECORD_SHIFT = 48, ITERATION_RECORD = MOST_CODE };

/* For any instruction but a jump. */
void rewrite_operation(struct rewriter *rewriter, const struct operation *operation);

/* At the loop's head. */
void rewrite_head(struct rewriter *rewriter);

void rewrite_record(struct rewriter *rewriter, int index, bool taken);
