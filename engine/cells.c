#include "engine/cells.h"

#include <math.h>

const struct cell *cell_of(const cell_list *cells, size_t column)
{
    static const struct cell absent;
    VEC_EACH (cell, *cells)
        if (cell->column == column)
            return cell;
    return &absent;
}

struct cell *cell_for(cell_list *cells, size_t column)
{
    VEC_EACH (cell, *cells)
        if (cell->column == column)
            return cell;
    VEC_PUSH(*cells, (struct cell){.column = column});
    return &cells->items[cells->count - 1];
}

void cells_add(cell_list *cells, const struct value *value, double seconds)
{
    struct cell *cell = cell_for(cells, value->column);
    cell->fold = value->fold;
    if (value->fold == FOLD_SUM) {
        cell->value += value->value;
    } else if (!cell->present || value->value > cell->value) {
        cell->value = value->value;
        cell->text = value->text;
    }
    cell->first =
        cell->present && cell->first < value->experiment ? cell->first : value->experiment;
    cell->last = cell->last > value->experiment ? cell->last : value->experiment;
    cell->present = true;
    cell->examined += value->coverage * seconds;
    cell->judged += fmax(seconds - value->blind, 0);
    cell->calls += value->calls;
}
