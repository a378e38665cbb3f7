// Adding, changing and removing rows.
#include "wires/rows.h"

#include "core/observe.h"
#include "wires/use.h"

#include <stdio.h>
#include <string.h>

enum { FIRST_PAGE = 1024, DOUBLINGS = 7 };

static eb_wired_row *make_row(eb_wires *wires, const eb_wire *wire) {
    eb_wired_row *row = eb_zeroed_block(wires->bus, sizeof *row);
    if (row == NULL) {
        return NULL;
    }
    row->call.recipe =
        eb_recipe_hold(wires, &(eb_hook){wire->action, wire->arg, wire->params, wire->param_count});
    bool failed = false;
    row->wire = *wire;
    row->wire.event = eb_hold(wires, wire->event, &failed);
    row->wire.target = eb_hold(wires, wire->target, &failed);
    row->wire.guard = eb_hold(wires, wire->guard, &failed);
    row->wire.extra = eb_hold(wires, wire->extra, &failed);
    if (failed || row->call.recipe == NULL) {
        eb_row_free(wires, row);
        return NULL;
    }
    row->wire.action = row->call.recipe->given.action;
    row->wire.arg = row->call.recipe->given.arg;
    row->wire.params = row->call.recipe->given.params;
    row->guard = eb_symbol_of(eb_unless_empty(row->wire.guard));
    row->aim.name = eb_symbol_of(eb_unless_empty(row->wire.target));
    row->inert = wire->disabled || wire->event[0] == '\0';
    row->plain = row->guard == NULL && !wire->once && !row->inert;
    return row;
}

// Takes a row from its listener. A delivery in flight gets `heir` in its place, or nothing.
static void retire(eb_wired_row *row, eb_wired_row *heir) {
    eb_listener *listener = row->listener;
    listener->row_count--;
    listener->sole = NULL;
    if (!eb_listener_is_running(listener)) {
        eb_row_free(listener->wires, row);
        return;
    }
    for (size_t i = 0; i < listener->lineup.count; i++) {
        if (listener->lineup.items[i] == row) {
            listener->lineup.items[i] = heir != NULL && heir->listener == listener ? heir : NULL;
        }
    }
    row->removed = true;
    row->next_removed = listener->removed;
    listener->removed = row;
    listener->untidy = true;
}

// Makes a node's listeners agree with its rows. Lineups that must grow have the room already.
static void arrange(eb_wires *wires, eb_node *node) {
    for (eb_listener **link = &node->listeners; *link != NULL;) {
        eb_listener *listener = *link;
        if (listener->row_count == 0) {
            *link = listener->next;
            listener->node = 0;
            eb_unobserve(wires->bus, listener->observer);
            continue;
        }
        if (!eb_listener_is_running(listener)) {
            listener->lineup.count = 0;
            listener->reordered = true;
        }
        listener->first = listener->reordered ? listener->lineup.count : listener->first;
        listener->untidy |= listener->first != 0;
        link = &listener->next;
    }
    for (size_t i = 0; i < node->rows.count; i++) {
        eb_wired_row *row = node->rows.items[i];
        eb_listener *listener = row->listener;
        listener->sole = listener->row_count == 1 && row->plain ? row : NULL;
        listener->recipe = row->call.recipe;
        listener->aim = row->aim;
        if (listener->reordered) {
            listener->lineup.items[listener->lineup.count++] = row;
        }
    }
    for (eb_listener *listener = node->listeners; listener != NULL; listener = listener->next) {
        listener->reordered = false;
    }
}

// Listeners lie side by side in pages, since firing across a large scene waits mostly for memory.
static eb_listener *take_listener(eb_wires *wires) {
    if (wires->spare_listener == NULL) {
        const size_t pages = wires->pages.parts.count;
        const size_t count =
            ((size_t)FIRST_PAGE << (pages < DOUBLINGS ? pages : DOUBLINGS)) / sizeof(eb_listener);
        eb_listener *page = eb_keep_items(wires, &wires->pages, count, sizeof *page);
        wires->pages.failed = false;
        for (size_t i = 1; page != NULL && i < count; i++) {
            page[i - 1].next = &page[i];
        }
        wires->spare_listener = page;
    }
    eb_listener *listener = wires->spare_listener;
    if (listener != NULL) {
        wires->spare_listener = listener->next;
    }
    return listener;
}

static void give_listener(eb_wires *wires, eb_listener *listener) {
    *listener = (eb_listener){.next = wires->spare_listener};
    wires->spare_listener = listener;
}

void eb_listeners_trim(eb_wires *wires) {
    size_t kept = 0;
    wires->spare_listener = NULL;
    for (size_t i = 0; i < wires->pages.parts.count; i++) {
        const eb_kept part = wires->pages.parts.items[i];
        eb_listener *page = (eb_listener *)part.memory;
        eb_listener *earlier_spare = wires->spare_listener;
        bool in_use = false;
        for (size_t j = part.size / sizeof *page; j-- != 0;) {
            if (page[j].wires != NULL) {
                in_use = true;
            } else {
                give_listener(wires, &page[j]);
            }
        }
        if (in_use) {
            wires->pages.parts.items[kept++] = part;
        } else {
            wires->spare_listener = earlier_spare;
            eb_block_give(eb_memory_of(wires->bus), page, part.size);
        }
    }
    wires->pages.parts.count = kept;
}

static void free_listener(void *user) {
    eb_listener *listener = user;
    eb_wires *wires = listener->wires;
    listener->tenure = NULL;
    if (listener->node != 0) {
        // The observer was removed through the bus, and its rows go with it.
        eb_node *node = eb_node_at(wires, listener->node);
        size_t kept = 0;
        for (size_t i = 0; i < node->rows.count; i++) {
            if (node->rows.items[i]->listener == listener) {
                retire(node->rows.items[i], NULL);
            } else {
                node->rows.items[kept++] = node->rows.items[i];
            }
        }
        node->rows.count = kept;
        listener->observer = (eb_observer){0};
        arrange(wires, node);
    }
    eb_listener_tidy(listener, 0);
    eb_array_free(eb_memory_of(wires->bus), &listener->lineup);
    eb_let_go(wires, listener->event);
    give_listener(wires, listener);
}

static eb_listener *obtain_listener(eb_wires *wires, uint32_t number, const char *event) {
    eb_node *node = eb_node_at(wires, number);
    eb_listener *listener = node->listeners;
    for (; listener != NULL; listener = listener->next) {
        if (listener->event == event && eb_is_observing(wires->bus, listener->observer)) {
            return listener;
        }
    }
    listener = take_listener(wires);
    if (listener == NULL) {
        return NULL;
    }
    const eb_observer_options options = {
        .user = listener, .id = "eb.wires", .destroy = free_listener};
    const bool was_muted = eb_log_mute(wires->bus, true); // The log hook may edit these rows.
    listener->observer =
        eb_observe_admitted(wires->bus, node->slot.key, event[0] != '\0' ? event : "eb.no_event",
                            eb_listener_hear, &options);
    eb_log_mute(wires->bus, was_muted);
    if (listener->observer.id == 0) {
        give_listener(wires, listener);
        return NULL;
    }
    eb_symbol_of(event)->holds++;
    listener->event = event;
    listener->tenure = eb_tenure_of_observer(wires->bus, listener->observer);
    listener->wires = wires;
    listener->node = number;
    listener->next = node->listeners;
    node->listeners = listener;
    return listener;
}

static bool make_room_for_order(eb_wires *wires, eb_listener *listener) {
    const size_t in_use = eb_listener_is_running(listener) ? listener->lineup.count : 0;
    return eb_array_reserve(eb_memory_of(wires->bus), &listener->lineup,
                            in_use + listener->row_count);
}

// A row that its listener counts and has room for, or NULL.
static eb_wired_row *enlist(eb_wires *wires, uint32_t node, const eb_wire *wire) {
    eb_wired_row *row = make_row(wires, wire);
    if (row == NULL) {
        return NULL;
    }
    row->listener = obtain_listener(wires, node, row->wire.event);
    if (row->listener == NULL) {
        eb_row_free(wires, row);
        return NULL;
    }
    row->listener->row_count++;
    if (!make_room_for_order(wires, row->listener)) {
        retire(row, NULL);
        return NULL;
    }
    if (row->aim.name == NULL) {
        row->aim.target = eb_node_at(wires, node)->slot.key;
        row->aim.target_id = eb_node_blackboard(wires, node).id;
    }
    return row;
}

// A change to an entity's rows: some go from an index on, and others come in their place.
typedef struct change {
    size_t index;
    size_t removed;
    const eb_wire *added; // Either these,
    eb_address model;     // or copies of this entity's rows.
    size_t count;
    bool at_end;  // In place of `index`.
    bool of_all;  // In place of `removed`.
    bool is_edit; // The new row is the old one, altered.
} change;

static void reverse(eb_wired_row **rows, size_t begin, size_t end) {
    for (; begin + 1 < end; begin++, end--) {
        eb_wired_row *row = rows[begin];
        rows[begin] = rows[end - 1];
        rows[end - 1] = row;
    }
}

// Swaps the rows from `begin` to `middle` with those from there to `end`.
static void rotate(eb_wired_row **rows, size_t begin, size_t middle, size_t end) {
    reverse(rows, begin, middle);
    reverse(rows, middle, end);
    reverse(rows, begin, end);
}

static eb_wired_rows rows_of(const eb_wires *wires, eb_address entity) {
    const uint32_t node = eb_node_find(wires, entity);
    return node != 0 ? eb_node_at(wires, node)->rows : (eb_wired_rows){0};
}

static eb_status apply(eb_wires *wires, uint32_t number, change *edit) {
    eb_node *node = eb_node_at(wires, number);
    const eb_wired_rows copied =
        edit->model != EB_WORLD ? rows_of(wires, edit->model) : (eb_wired_rows){0};
    edit->count += copied.count;
    edit->index = edit->at_end ? node->rows.count : edit->index;
    edit->removed = edit->of_all ? node->rows.count : edit->removed;
    const eb_status admitted =
        edit->count != 0 ? eb_admit(wires->bus, NULL, node->slot.key, EB_WORLD) : EB_OK;
    if (admitted != EB_OK) {
        return admitted;
    }
    for (eb_listener *listener = node->listeners; listener != NULL; listener = listener->next) {
        eb_listener_tidy(listener, 0);
    }
    const size_t old_count = node->rows.count;
    if (edit->count > EB_MAX_WIRES - (old_count - edit->removed)) {
        return eb_log(wires->bus, EB_ERR_LIMIT, NULL, node->slot.key,
                      "an entity cannot have more than %d rows", EB_MAX_WIRES);
    }
    // The new rows wait past the end until all of them are made.
    bool failed = !eb_array_reserve(eb_memory_of(wires->bus), &node->rows, old_count + edit->count);
    eb_wired_row **rows = node->rows.items;
    size_t end = old_count;
    for (size_t i = 0; i < edit->count && !failed; i++) {
        rows[end] =
            enlist(wires, number, edit->added != NULL ? &edit->added[i] : &copied.items[i]->wire);
        failed = rows[end] == NULL;
        end += !failed;
    }
    if (failed) {
        while (end > old_count) {
            retire(rows[--end], NULL);
        }
        arrange(wires, node);
        return eb_wires_starved(wires, node->slot.key);
    }
    for (size_t i = old_count; i < end; i++) {
        rows[i]->listener->reordered = true;
        rows[i]->spent_in = edit->is_edit ? rows[edit->index]->spent_in : 0;
    }
    if (edit->is_edit) {
        eb_stateful_add(wires, number); // It may have given a spent row its `once` back.
    }
    for (size_t i = 0; i < edit->removed; i++) {
        retire(rows[edit->index + i], edit->is_edit ? rows[old_count] : NULL);
    }
    rotate(rows, edit->index, old_count, end);
    rotate(rows, edit->index + edit->count, edit->index + edit->count + edit->removed, end);
    node->rows.count = end - edit->removed;
    arrange(wires, node);
    return EB_OK;
}

void eb_rows_drop(eb_wires *wires, uint32_t node) {
    apply(wires, node, &(change){.of_all = true});
    eb_array_free(eb_memory_of(wires->bus), &eb_node_at(wires, node)->rows);
}

static eb_status check_rows(const eb_wires *wires, eb_address entity, const eb_wire *rows,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rows == NULL || rows[i].event == NULL || rows[i].action == NULL ||
            !eb_pairs_are_sound(rows[i].params, rows[i].param_count)) {
            return eb_wires_refuse(wires, EB_ERR_ARGUMENT, entity,
                                   "a row needs an event and an action, and each of its parameters "
                                   "a name and a known kind of value");
        }
    }
    return wires != NULL ? EB_OK : EB_ERR_ARGUMENT;
}

static eb_status check_span(const eb_wires *wires, eb_address entity, size_t index, size_t length) {
    const size_t count = eb_count_wires(wires, entity);
    if (index <= count && length <= count - index) {
        return EB_OK;
    }
    char why[80];
    snprintf(why, sizeof why, "there is no row %llu among %u", (unsigned long long)index,
             (unsigned)count);
    return eb_wires_refuse(wires, EB_ERR_NOT_FOUND, entity, why);
}

static eb_status submit(eb_wires *wires, eb_address entity, change *edit) {
    uint32_t node = 0;
    eb_status status = check_rows(wires, entity, edit->added, edit->count);
    status = status == EB_OK ? check_span(wires, entity, edit->index, edit->removed) : status;
    status = status == EB_OK ? eb_node_obtain(wires, entity, &node) : status;
    // That has called the host's hooks, which may have removed rows.
    status = status == EB_OK ? check_span(wires, entity, edit->index, edit->removed) : status;
    return status == EB_OK ? apply(wires, node, edit) : status;
}

eb_status eb_set_wires(eb_wires *wires, eb_address entity, const eb_wire *rows, size_t count) {
    return submit(wires, entity, &(change){.of_all = true, .added = rows, .count = count});
}

eb_status eb_add_wire(eb_wires *wires, eb_address entity, const eb_wire *row) {
    return submit(wires, entity, &(change){.at_end = true, .added = row, .count = 1});
}

eb_status eb_insert_wire(eb_wires *wires, eb_address entity, size_t index, const eb_wire *row) {
    return submit(wires, entity, &(change){.index = index, .added = row, .count = 1});
}

eb_status eb_edit_wire(eb_wires *wires, eb_address entity, size_t index, const eb_wire *row) {
    change edit = {.index = index, .removed = 1, .added = row, .count = 1, .is_edit = true};
    return submit(wires, entity, &edit);
}

eb_status eb_remove_wire(eb_wires *wires, eb_address entity, size_t index) {
    return submit(wires, entity, &(change){.index = index, .removed = 1});
}

eb_status eb_copy_wires(eb_wires *wires, eb_address from, eb_address to) {
    return submit(wires, to, from != to ? &(change){.of_all = true, .model = from} : &(change){0});
}

eb_status eb_move_wire(eb_wires *wires, eb_address entity, size_t from, size_t to) {
    eb_status status = check_span(wires, entity, from > to ? from : to, 1);
    status = status == EB_OK ? eb_wires_check(wires) : status;
    if (status != EB_OK) {
        return status;
    }
    eb_node *node = eb_node_at(wires, eb_node_find(wires, entity));
    eb_listener *listener = node->rows.items[from]->listener;
    eb_listener_tidy(listener, 0);
    if (!make_room_for_order(wires, listener)) {
        return eb_wires_starved(wires, entity);
    }
    if (from < to) {
        rotate(node->rows.items, from, from + 1, to + 1);
    } else {
        rotate(node->rows.items, to, from, from + 1);
    }
    listener->reordered = true;
    arrange(wires, node);
    return EB_OK;
}

size_t eb_count_wires(const eb_wires *wires, eb_address entity) {
    return rows_of(wires, entity).count;
}

const eb_wire *eb_get_wire(const eb_wires *wires, eb_address entity, size_t index) {
    const eb_wired_rows rows = rows_of(wires, entity);
    return index < rows.count ? &rows.items[index]->wire : NULL;
}

static void add_fault(eb_wires *wires, const eb_wired_row *row, eb_wire_fault fault,
                      const eb_symbol *name, eb_wire_report *report) {
    char words[EB_FAULT_SIZE];
    eb_call_explain(wires, &row->call, fault, name, words, sizeof words);
    const size_t used = strlen(report->message);
    snprintf(report->message + used, sizeof report->message - used, "%s%s", used != 0 ? "; " : "",
             words);
    report->faults |= fault;
}

eb_status eb_check_wire(eb_wires *wires, eb_address entity, const eb_wire *row,
                        eb_wire_report *report) {
    if (report == NULL) {
        return eb_wires_refuse(wires, EB_ERR_ARGUMENT, entity, "a check needs room for its report");
    }
    *report = (eb_wire_report){0};
    const eb_status status = check_rows(wires, entity, row, 1);
    if (status != EB_OK) {
        return status;
    }
    eb_wired_row *trial = make_row(wires, row);
    if (trial == NULL) {
        return eb_wires_starved(wires, entity);
    }
    const eb_input *input = trial->call.recipe->input;
    input = input != NULL && input->action == trial->call.recipe->name->action ? input : NULL;
    const char *arg = input != NULL ? input->arg : row->arg;
    snprintf(report->arg, sizeof report->arg, "%s", arg != NULL ? arg : "");
    if (row->event[0] == '\0') {
        snprintf(report->message, sizeof report->message, "the event's name is empty");
        report->faults = EB_FAULT_EVENT;
    }
    if (input == NULL || input->fault != NULL) {
        add_fault(wires, trial, input == NULL ? EB_FAULT_ACTION : EB_FAULT_INPUT,
                  trial->call.recipe->name, report);
    }
    if (trial->guard != NULL && trial->guard->condition == NULL) {
        add_fault(wires, trial, EB_FAULT_GUARD, trial->guard, report);
    }
    report->target = eb_wires_find(wires, entity, row->target);
    if (trial->aim.name != NULL && trial->aim.name->bearer_count == 0) {
        add_fault(wires, trial, EB_FAULT_TARGET, trial->aim.name, report);
    }
    eb_row_free(wires, trial);
    return EB_OK;
}
