/* Evaluates compiled clauses on objects that the caller owns. Logic has three values: what rests on
 * an unknown is unknown, but FALSE AND unknown is false and TRUE OR unknown is true. */
#pragma once

#include "asl/program.h"
#include "base/arena.h"
#include "base/table.h"

#include <math.h>

struct asl_set {
    size_t count;
    const struct asl_value *items;
    const double *weights; /* how many alike each item stands for; NULL if each for itself */
};

struct asl_value {
    bool known;
    union {
        double number; /* in seconds and bytes; also a truth as 0 or 1, and a member's index */
        const char *text;
        const void *object; /* equal objects have equal addresses */
        const struct asl_set *set;
    };
};

struct asl_host {
    /* Gives an attribute of an object, or with `object` NULL the global of that index. */
    struct asl_value (*read)(void *context, const void *object, int index);
    void *context;
    struct arena *scratch; /* holds the sets and texts that evaluation makes; the host resets it */
    /* For EARLIER; both may be NULL. The host of the run before, and what an object of this host's
     * is there. Each gives NULL if there is none. */
    const struct asl_host *(*earlier)(void *context);
    const void *(*counterpart)(void *context, const void *object, int class);
};

/* A clause that was left out is unknown. */
struct asl_value asl_eval(const struct asl_program *program, const struct asl_clause *clause,
                          const void *subject, const struct asl_host *host);

/* The same, but a function of one object is worked out once for each object, and so does not read
 * again. `results` keeps what such functions gave, in the host's scratch. */
struct asl_value asl_eval_once(const struct asl_program *program, const struct asl_clause *clause,
                               const void *subject, const struct asl_host *host,
                               struct table *results);

/* Why a truth is false or unknown: the part of it that decides, with its values. NULL if it is
 * true. The text is in the host's scratch. */
const char *asl_why(const struct asl_program *program, const struct asl_clause *clause,
                    const void *subject, const struct asl_host *host);

/* A number, truth, member or text as a text's {placeholder} shows it; "unknown" if it is. */
const char *asl_format(const struct asl_program *program, struct asl_type type,
                       struct asl_value value, struct arena *arena);

#define ASL_UNKNOWN ((struct asl_value){.known = false})

/* These make NaN, infinity and NULL unknown. */
static inline struct asl_value asl_number(double number)
{
    return (struct asl_value){.known = isfinite(number), .number = number};
}

static inline struct asl_value asl_text(const char *text)
{
    return (struct asl_value){.known = text != NULL, .text = text};
}

static inline struct asl_value asl_object(const void *object)
{
    return (struct asl_value){.known = object != NULL, .object = object};
}

static inline struct asl_value asl_set(const struct asl_set *set)
{
    return (struct asl_value){.known = set != NULL, .set = set};
}

static inline bool asl_true(struct asl_value value)
{
    return value.known && value.number != 0;
}
