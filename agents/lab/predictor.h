/* A model of a branch predictor after TAGE: the longest history that has an entry decides. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HISTORIES = 4, PREDICTOR_ENTRIES = 4096 };

/* A zeroed one knows nothing. */
struct predictor {
    uint64_t history;
    int8_t biases[PREDICTOR_ENTRIES];
    struct prediction {
        uint16_t tag;
        int8_t bias;
        uint8_t use;
    } tables[HISTORIES][PREDICTOR_ENTRIES];
};

/* Learns from the branch, and returns whether it had foreseen its way. */
bool predictor_foresees(struct predictor *predictor, unsigned branch, bool taken);
