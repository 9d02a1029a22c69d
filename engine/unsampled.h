/* Names the threads that ran without being sampled. */
#pragma once

#include "engine/gaps.h"

/* Adds a note for each step in which they took a notable time. */
void unsampled_note(struct model *model, struct gaps *gaps);
