/* How a step's samples flow through its functions, and so which function a call path is named
 * after. */
#pragma once

#include "engine/model.h"

/* Takes in time at a call path. All of it must be in before the questions below are asked. */
void flows_add(struct step *step, struct frame_list path, double seconds);
/* Says how much of that was outside parallel regions. */
void flows_add_serial(struct step *step, struct frame_list path, double seconds);

/* Marks a function that runs the program rather than does its work: one that calls MPI. */
void flows_add_driver(struct step *step, const struct frame *function);
bool flows_is_driver(const struct step *step, const struct frame *function);

/* The index of the frame that owns the path's time. That is the innermost one, unless the compiler
 * has inlined it into a function that does nothing else: then the outer name says more. */
size_t flows_owner(const struct step *step, struct frame_list path);
/* Likewise for time outside regions, which passes over helpers that other functions use within
 * them. */
size_t flows_serial_owner(const struct step *step, struct frame_list path);

/* Whether a good part of the time in `function` comes through other callers than this. */
bool flows_is_shared(const struct step *step, const struct frame *function,
                     const struct frame *caller);
