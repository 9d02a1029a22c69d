/* The shipped properties, compiled once. */
#pragma once

#include "asl/compile.h"
#include "testsuite/fuzz/fuzz.h"

static inline const struct asl_program *library(void)
{
    static struct asl_program *program;
    if (!program)
        program = asl_build(&(struct asl_request){0}, &(char *){NULL}, NULL);
    REQUIRE(program);
    return program;
}
