#include "base/units.h"

#include "base/alloc.h"

#include <math.h>
#include <stdio.h>

struct step {
    double size;
    const char *name;
};

/* Uses the largest step that the value reaches, with one decimal below ten. */
static struct units scaled(double value, const struct step *steps, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && fabs(value) >= 0.9995 * steps[i + 1].size)
        i++;
    value /= steps[i].size;
    struct units result;
    int decimals = fabs(value) < 9.95 && (i > 0 || value != round(value));
    snprintf(result.text, sizeof result.text, fabs(value) < 1e15 ? "%.*f%s" : "%.*e%s", decimals,
             value, steps[i].name);
    return result;
}

struct units units_time(double seconds)
{
    static const struct step steps[] = {
        {1e-9, " ns"}, {1e-6, " us"}, {1e-3, " ms"}, {1, " s"}, {3600, " h"}};
    return seconds == 0 ? (struct units){"0 s"} : scaled(seconds, steps, COUNT_OF(steps));
}

struct units units_bytes(double bytes)
{
    static const struct step steps[] = {
        {1, " B"}, {0x1p10, " KiB"}, {0x1p20, " MiB"}, {0x1p30, " GiB"}, {0x1p40, " TiB"}};
    return scaled(bytes, steps, COUNT_OF(steps));
}

struct units units_number(double number)
{
    struct units result;
    if (fabs(number) < 1e15 && (number == round(number) || fabs(number) >= 100))
        snprintf(result.text, sizeof result.text, "%.0f", number + 0.0);
    else
        snprintf(result.text, sizeof result.text, "%.3g", number);
    return result;
}

struct units units_percent(double share)
{
    return scaled(100 * share, &(struct step){1, "%"}, 1);
}
