#include "tables/keyed.h"

void eb_keyed_init(eb_keyed *self, size_t largest_row) {
    *self = (eb_keyed){0};
    eb_map_init(&self->rows,
                eb_align_up(offsetof(eb_loose_row, data) + largest_row, _Alignof(eb_loose_row)));
}

static void join_line(eb_keyed *self, eb_loose_row *row, uint32_t number, eb_line line) {
    eb_loose_row *older = eb_map_at(&self->rows, self->lines[line].newest);
    row->line = (uint8_t)line;
    row->older = self->lines[line].newest;
    row->newer = 0;
    *(older != NULL ? &older->newer : &self->lines[line].oldest) = number;
    self->lines[line].newest = number;
    self->lines[line].count++;
}

// Returns the row's number.
static uint32_t leave_line(eb_keyed *self, const eb_loose_row *row) {
    eb_loose_row *older = eb_map_at(&self->rows, row->older);
    eb_loose_row *newer = eb_map_at(&self->rows, row->newer);
    uint32_t *link = older != NULL ? &older->newer : &self->lines[row->line].oldest;
    const uint32_t number = *link;
    *link = row->newer;
    *(newer != NULL ? &newer->older : &self->lines[row->line].newest) = row->older;
    self->lines[row->line].count--;
    return number;
}

eb_loose_row *eb_keyed_add(eb_memory *memory, eb_keyed *self, uint64_t key) {
    eb_loose_row *row = eb_map_add(memory, &self->rows, key);
    if (row != NULL) {
        join_line(self, row, eb_map_number(&self->rows, row), EB_WAITING);
    }
    return row;
}

void eb_keyed_move(eb_keyed *self, eb_loose_row *row, eb_line line) {
    if (row->line != line) {
        join_line(self, row, leave_line(self, row), line);
    }
}

void eb_keyed_remove(eb_keyed *self, eb_loose_row *row) {
    leave_line(self, row);
    eb_map_remove(&self->rows, row);
}
