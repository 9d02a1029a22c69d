/* 64-bit keys for things that several processes must name alike without talking. */
#pragma once

#include <stdint.h>

/* Folds `value` into `key`; the order of the values matters. The mixer is SplitMix64's. */
static inline uint64_t hash_add(uint64_t key, uint64_t value)
{
    uint64_t x = (key << 23 | key >> 41) + 0x9e3779b97f4a7c15U * (value + 1);
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* Folds a string into `key`; NULL counts as the empty string. */
static inline uint64_t hash_text(uint64_t key, const char *text)
{
    for (; text && *text; text++)
        key = (key ^ (unsigned char)*text) * 0x100000001b3U;
    return hash_add(key, 0);
}
