#include "agents/node/events_papi.h"

#include <math.h>
#include <papi.h>
#include <perfmon/pfmlib.h>
#include <string.h>

static int component = -1; /* that of perf events */

/* The argument of pfm_get_os_event_encoding() for perf events. Its own header cannot be included
 * beside the kernel's. */
struct encoding {
    struct perf_event_attr *event;
    char **name;
    size_t size;
    int index, cpu, flags, padding;
};

const char *papi_obstacle(void)
{
    static struct error obstacle;
    static bool started;
    if (!started) {
        started = true;
        int version = PAPI_library_init(PAPI_VER_CURRENT);
        int index = version == PAPI_VER_CURRENT ? PAPI_get_component_index("perf_event") : -1;
        const PAPI_component_info_t *info = index >= 0 ? PAPI_get_component_info(index) : NULL;
        if (info && !info->disabled && pfm_initialize() == PFM_SUCCESS)
            component = index;
        else
            error_set(&obstacle, "PAPI cannot count here (%s)",
                      info && info->disabled ? info->disabled_reason : "it does not start");
    }
    return component < 0 ? obstacle.text : NULL;
}

int papi_counters(void)
{
    int count = component < 0 ? 0 : PAPI_num_cmp_hwctrs(component);
    return count > 0 ? count : 0;
}

bool papi_knows(const char *name)
{
    int code;
    papi_obstacle();
    return PAPI_event_name_to_code(name, &code) == PAPI_OK;
}

void papi_list_presets(event_names *names)
{
    papi_obstacle();
    char name[PAPI_MAX_STR_LEN];
    for (int code = PAPI_PRESET_MASK, found = PAPI_enum_event(&code, PAPI_ENUM_FIRST);
         found == PAPI_OK; found = PAPI_enum_event(&code, PAPI_ENUM_EVENTS))
        if (PAPI_event_code_to_name(code, name) == PAPI_OK)
            VEC_PUSH(*names, xstrdup(name));
}

/* PAPI may list an event that then fails. */
static int try_counting(int code)
{
    int set = PAPI_NULL, status = PAPI_create_eventset(&set);
    long long count;
    if (status == PAPI_OK && (status = PAPI_add_event(set, code)) == PAPI_OK &&
        (status = PAPI_start(set)) == PAPI_OK)
        status = PAPI_stop(set, &count);
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    return status;
}

/* A formula such as N0|N1|2|*|+|, where term `chosen` counts `value` and the others nothing. NaN if
 * it is malformed. */
static double run_postfix(const char *formula, size_t chosen, double value)
{
    double stack[2 * MOST_TERMS];
    size_t depth = 0;
    for (const char *word = formula; *word && depth < COUNT_OF(stack);
         word += strcspn(word, "|"), word += *word == '|') {
        if (!strchr("+-*/", *word)) {
            stack[depth++] =
                *word == 'N' ? (strtoul(word + 1, NULL, 10) == chosen || chosen == SIZE_MAX) * value
                : *word == '#' ? NAN
                               : strtod(word, NULL);
        } else if (depth >= 2) {
            double right = stack[--depth], left = stack[depth - 1];
            stack[depth - 1] = *word == '+'   ? left + right
                               : *word == '-' ? left - right
                               : *word == '*' ? left * right
                                              : left / right;
        }
    }
    return depth == 1 ? stack[0] : NAN;
}

static bool find_factors(const PAPI_event_info_t *info, struct formula_of_events *formula)
{
    bool postfix = *info->postfix, subtracts = strcmp(info->derived, "DERIVED_SUB") == 0;
    double sum = 0;
    for (size_t i = 0; i < formula->count; i++)
        sum += formula->terms[i].factor = postfix          ? run_postfix(info->postfix, i, 1)
                                          : subtracts && i ? -1
                                                           : 1;
    if (postfix)
        return fabs(run_postfix(info->postfix, SIZE_MAX, 3) - 3 * sum) < 1e-9;
    return formula->count == 1 || subtracts || strcmp(info->derived, "DERIVED_ADD") == 0;
}

int papi_resolve(const char *name, struct formula_of_events *formula, struct error *error)
{
    int code, status;
    PAPI_event_info_t info;
    if (papi_obstacle())
        return error_set(error, "%s; `sounder doctor` lists the events that need no PAPI",
                         papi_obstacle());
    if ((status = PAPI_event_name_to_code(name, &code)) != PAPI_OK ||
        (status = try_counting(code)) != PAPI_OK ||
        (status = PAPI_get_event_info(code, &info)) != PAPI_OK)
        return error_set(
            error,
            "PAPI cannot count %s on this CPU (%s); `sounder doctor` lists the events that work",
            name, PAPI_strerror(status));
    bool preset = IS_PRESET(code);
    *formula = (struct formula_of_events){.terms[0].factor = 1, .count = preset ? info.count : 1};
    if (preset && (formula->count > MOST_TERMS || !find_factors(&info, formula)))
        return error_set(error, "%s is a rate or a ratio; count its parts, and divide them in ASL",
                         name);
    for (size_t i = 0; i < formula->count; i++) {
        const char *native = preset ? info.name[i] : name;
        formula->terms[i].event.size = sizeof formula->terms[i].event;
        struct encoding encoding = {.event = &formula->terms[i].event, .size = sizeof encoding};
        if (pfm_get_os_event_encoding(native, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &encoding) !=
            PFM_SUCCESS)
            return error_set(
                error, "%s is not counted for single threads, so it has no place in the program",
                native);
    }
    return 0;
}
