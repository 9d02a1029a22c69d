/* The batch job that this process is in. */
#pragma once

#include "agents/wire/wire.h"

/* Its texts last as long as the environment, and until the next call. */
struct wire_job job_from_environment(void);

/* A process that is no rank holds a core if it works this share of its life, or if that has too
 * few seconds for its CPU time to be known. */
static const double WORKING_SHARE = 0.1, FLEETING = 0.1;

static inline double held_core_time(double cpu_seconds, double lifetime)
{
    bool holds = cpu_seconds >= WORKING_SHARE * lifetime || lifetime < FLEETING;
    return holds && lifetime > cpu_seconds ? lifetime : cpu_seconds;
}
