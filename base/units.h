/* Quantities as people read them. The results are small values, to be used within an expression:
 * printf("%s", units_time(t).text). */
#pragma once

struct units {
    char text[48];
};

/* "2.0 s", "350 ms", "12 us", "1.5 h" */
struct units units_time(double seconds);
/* "48 B", "1.5 MiB" */
struct units units_bytes(double bytes);
/* "1500" for whole numbers, else three significant digits */
struct units units_number(double number);
/* "36%", "1.5%" */
struct units units_percent(double share);
