/* What the probe tells of a process's threads, beyond its meters. */
#pragma once

#include <stdint.h>

struct shared_threads {
    uint32_t runtime;
};
