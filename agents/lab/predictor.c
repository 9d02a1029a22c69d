#include "agents/lab/predictor.h"

#include <stddef.h>

enum { STRONGEST = 3 };

static void lean(int8_t *bias, bool taken)
{
    *bias = (int8_t)(*bias + (taken ? *bias < STRONGEST : -(*bias >= -STRONGEST)));
}

bool predictor_foresees(struct predictor *predictor, unsigned branch, bool taken)
{
    static const int lengths[HISTORIES] = {6, 16, 32, 64};
    struct prediction *entries[HISTORIES];
    uint16_t tags[HISTORIES];
    int provider = -1;
    for (int i = 0; i < HISTORIES; i++) {
        uint64_t key = (predictor->history & UINT64_MAX >> (64 - lengths[i])) * 0x9e3779b97f4a7c15;
        key = (key ^ key >> 29 ^ branch) * 0xbf58476d1ce4e5b9;
        entries[i] = &predictor->tables[i][(key >> 52) % PREDICTOR_ENTRIES];
        tags[i] = (uint16_t)(key >> 36) | 1;
        provider = entries[i]->tag == tags[i] ? i : provider;
    }
    int8_t *bias =
        provider < 0 ? &predictor->biases[branch % PREDICTOR_ENTRIES] : &entries[provider]->bias;
    bool right = (*bias >= 0) == taken;
    lean(bias, taken);
    if (provider >= 0)
        entries[provider]->use = right;
    for (int i = provider + 1; !right && i < HISTORIES; i++) {
        if (!entries[i]->use) {
            *entries[i] = (struct prediction){tags[i], taken ? 0 : -1, 0};
            break;
        }
        entries[i]->use = 0;
    }
    predictor->history = predictor->history << 1 | taken;
    return right;
}
