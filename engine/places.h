/* Sorts the values of a step's ranks into places that the user knows: sites, functions and lines.
 */
#pragma once

#include "engine/model.h"

void places_fill(struct model *model, struct step *step);
