#include "base/sort.h"
#include "core/lifetime/flight.h"
#include "trace/inspect.h"
#include "trace/tracer.h"

#include <eventbus/bus.h>
#include <eventbus/dump.h>
#include <eventbus/timer.h>

#include <string.h>

enum { LONGEST_LOOP = 64 };

typedef struct dump dump;

// One list in the dump.
typedef struct section {
    const char *title;
    void (*inspect)(eb_bus *bus, eb_visitor visitor);
    int (*compare)(const void *left, const void *right);
    void (*print)(dump *self, const eb_item *item);
} section;

struct dump {
    eb_bus *bus;
    eb_dump_desc wanted;
    const eb_tracer *tracer; // Or NULL.
    const section *section;
    size_t total; // Of the section's items that are wanted.
    // The best so far. It is cut back to the limit when it fills, so a vast bus needs little room.
    eb_item *items;
    size_t count;
    size_t capacity;
    eb_printer out;
};

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int by_name(const void *left, const void *right) {
    return strcmp(((const eb_item *)left)->name, ((const eb_item *)right)->name);
}

static int by_turn(const void *left, const void *right) {
    const eb_item *a = left;
    const eb_item *b = right;
    return a->due != b->due                                   ? COMPARE(a->due, b->due)
           : a->priority != b->priority                       ? COMPARE(b->priority, a->priority)
           : (a->address == EB_ANY) != (b->address == EB_ANY) ? COMPARE(a->address, b->address)
                                                              : COMPARE(a->order, b->order);
}

// As one address hears them, with the observers of EB_ANY among its own.
static int by_name_and_turn(const void *left, const void *right) {
    const int names = by_name(left, right);
    return names != 0 ? names : by_turn(left, right);
}

// EB_ANY comes first, then EB_WORLD, so that a crowd of entities does not push them past the limit.
static int by_name_address_and_turn(const void *left, const void *right) {
    const eb_address a = ((const eb_item *)left)->address + 1;
    const eb_address b = ((const eb_item *)right)->address + 1;
    const int names = by_name(left, right);
    return names != 0 ? names : a != b ? COMPARE(a, b) : by_turn(left, right);
}

static void print_number(eb_printer *out, const char *before, uint64_t number, const char *after) {
    eb_print(out, before);
    eb_print_count(out, number);
    eb_print(out, after);
}

static void print_seconds(eb_printer *out, const char *before, double seconds) {
    eb_print(out, before);
    eb_print_real(out, (float)seconds, true);
    eb_print(out, " s");
}

static void print_place(eb_printer *out, const char *name, eb_address address) {
    eb_print_text(out, name);
    eb_print(out, " at ");
    eb_print_address(out, address);
}

static void print_function(eb_printer *out, uintptr_t function) {
    char text[24];
    snprintf(text, sizeof text, "0x%llx", (unsigned long long)function);
    eb_print(out, text);
}

static void print_options(eb_printer *out, const eb_item *item) {
    if (item->priority != 0) {
        eb_print(out, ", priority ");
        eb_print_signed(out, item->priority);
    }
    eb_print(out, item->once ? ", once" : "");
    eb_print(out, item->muted ? ", muted" : "");
    if (item->owner != EB_WORLD) {
        print_number(out, ", owner ", item->owner, "");
    }
}

static void print_counts(eb_printer *out, eb_trace_counts counts) {
    print_number(out, "\n    emitted ", counts.emitted, "");
    print_number(out, ", unheard ", counts.unheard, "");
    if (counts.unheard != 0) {
        eb_print(out, " (last at ");
        eb_print_address(out, counts.last_unheard);
        eb_print(out, ")");
    }
    print_number(out, ", queued ", counts.queued, "");
    print_number(out, ", dropped ", counts.dropped, "");
    if (counts.too_deep != 0) {
        print_number(out, ", too deep ", counts.too_deep, "");
    }
}

static void print_type(dump *self, const eb_item *item) {
    eb_printer *out = &self->out;
    eb_print_text(out, item->name);
    if (item->type != NULL) {
        eb_print(out, " {");
        for (size_t i = 0; i < item->type->field_count; i++) {
            eb_print(out, i != 0 ? ", " : "");
            eb_print_text(out, item->type->fields[i].name);
            eb_print(out, ": ");
            eb_print(out, eb_kind_name(item->type->fields[i].kind));
        }
        eb_print(out, "}");
    } else {
        eb_print(out, eb_inspect_knows(self->bus, item->name) ? " (no type has this name now)"
                                                              : " (never observed)");
    }
    if (self->tracer != NULL) {
        print_counts(out, eb_trace_count(self->bus, item->name));
    }
}

static void print_observer(dump *self, const eb_item *item) {
    print_place(&self->out, item->name, item->address);
    eb_print(&self->out, ": ");
    if (item->id != NULL) {
        eb_print_quoted(&self->out, item->id);
    } else {
        print_function(&self->out, item->function);
    }
    print_options(&self->out, item);
}

static void print_event(dump *self, const eb_item *item) {
    print_place(&self->out, item->name, item->address);
    eb_print(&self->out, " ");
    eb_print_fields(&self->out, item->type, item->event);
}

static void print_timer(dump *self, const eb_item *item) {
    print_event(self, item);
    print_seconds(&self->out, " in ", item->due);
    if (item->period != 0) {
        print_seconds(&self->out, ", every ", item->period);
        if (item->count != 0) {
            print_number(&self->out, ", ", item->count, " to come");
        }
    }
    if (item->clock != 0) {
        print_number(&self->out, ", clock ", item->clock, "");
    }
    eb_print(&self->out, item->paused ? ", paused" : "");
    print_options(&self->out, item);
}

static void print_watcher(dump *self, const eb_item *item) {
    if (item->event != NULL) {
        print_event(self, item);
    } else {
        eb_print(&self->out, "a callback");
    }
    eb_print(&self->out, " when ");
    print_function(&self->out, item->function);
    print_options(&self->out, item);
}

// The tracer also knows the names that were sent with nothing to hear them, such as a misspelt one.
static void inspect_names(eb_bus *bus, eb_visitor visitor) {
    eb_inspect_types(bus, visitor);
    const eb_tracer *tracer = eb_tracer_of(bus);
    for (uint32_t number = 1; tracer != NULL && number < tracer->tallies.slots.end; number++) {
        const eb_tally *tally = eb_slots_at(&tracer->tallies.slots, number);
        if (!eb_inspect_knows(bus, tally->name)) {
            visitor.visit(visitor.context, &(eb_item){.name = tally->name});
        }
    }
}

static bool is_wanted(const dump *self, const eb_item *item) {
    const eb_address entity = self->wanted.entity;
    const char *event = self->wanted.event;
    // A watcher that calls back sends nothing, so its owner stands for its address.
    const eb_address address = item->name != NULL ? item->address : item->owner;
    return (entity == EB_WORLD || address == entity || address == EB_ANY ||
            self->section->inspect == inspect_names) &&
           (event == NULL || (item->name != NULL && strcmp(item->name, event) == 0));
}

static void keep_the_best(dump *self) {
    eb_sort(self->items, self->count, sizeof *self->items, self->items + self->capacity,
            self->section->compare);
    self->count = self->count < self->wanted.limit ? self->count : self->wanted.limit;
}

static void collect(void *context, const eb_item *item) {
    dump *self = context;
    if (!is_wanted(self, item)) {
        return;
    }
    self->total++;
    if (self->items != NULL) {
        if (self->count == self->capacity) {
            keep_the_best(self);
        }
        self->items[self->count++] = *item;
    }
}

// Counts a section's items, and collects them if there is room for that.
static void gather(dump *self, const section *list) {
    self->section = list;
    self->total = self->count = 0;
    list->inspect(self->bus, (eb_visitor){collect, self});
}

static void print_rest(eb_printer *out, size_t count) {
    if (count != 0) {
        print_number(out, "  and ", count, " more\n");
    }
}

static void print_section(dump *self, const section *list) {
    gather(self, list);
    keep_the_best(self);
    eb_print(&self->out, list->title);
    print_number(&self->out, ": ", self->total, "\n");
    for (size_t i = 0; i < self->count; i++) {
        eb_print(&self->out, "  ");
        list->print(self, &self->items[i]);
        eb_print(&self->out, "\n");
    }
    print_rest(&self->out, self->total - self->count);
}

static bool is_same_cause(const eb_cause *a, const eb_cause *b) {
    return a->event == b->event && a->address == b->address &&
           (a->observer_id == NULL || b->observer_id == NULL
                ? a->observer_id == b->observer_id
                : strcmp(a->observer_id, b->observer_id) == 0);
}

// How many causes lead into the loop that a chain ends in, and once round it. Else all of them.
static size_t find_loop(const eb_cause *causes, size_t count, size_t *period) {
    size_t shortest = count;
    for (size_t length = 1; length <= LONGEST_LOOP && length <= count / 2; length++) {
        size_t end = count;
        while (end > length && is_same_cause(&causes[end - 1], &causes[end - 1 - length])) {
            end--;
        }
        if (end < shortest && count - end >= length) {
            shortest = end;
            *period = length;
        }
    }
    return shortest;
}

static void print_chain(dump *self, const eb_cause *causes, size_t depth) {
    eb_printer *out = &self->out;
    size_t period = 0;
    const size_t distinct = find_loop(causes, depth, &period);
    const size_t shown = distinct < self->wanted.limit ? distinct : self->wanted.limit;
    eb_print(out, "last depth error: ");
    print_place(out, causes[depth].event, causes[depth].address);
    print_number(out, ", inside ", depth, " deliveries\n");
    for (size_t i = 0; i < shown; i++) {
        print_number(out, "  ", i + 1, ". ");
        print_place(out, causes[i].event, causes[i].address);
        if (causes[i].observer_id != NULL) {
            eb_print(out, ": ");
            eb_print_quoted(out, causes[i].observer_id);
        }
        eb_print(out, "\n");
    }
    if (period != 0 && shown == distinct) {
        print_number(out, "  and round again from ", distinct - period + 1, "\n");
    } else {
        print_rest(out, depth - shown);
    }
}

static void print_stats(eb_bus *bus, eb_printer *out, eb_stats stats) {
    print_number(out, "bytes held: ", stats.bytes, "\n");
    print_number(out, "deliveries in flight: ", stats.in_flight, "\n");
    print_number(out, "dropped from the queue: ", stats.dropped, "\n");
    if (stats.skipped != 0) {
        print_number(out, "of those, skipped by stalls: ", stats.skipped, "\n");
    }
    for (unsigned clock = 0; clock < EB_CLOCKS; clock++) {
        if (eb_time_scale(bus, clock) != 1) {
            print_number(out, "scale of clock ", clock, ": ");
            eb_print_real(out, (float)eb_time_scale(bus, clock), true);
            eb_print(out, "\n");
        }
    }
}

// The whole text is made before the output gets any, since that may call the bus or never return.
typedef struct report {
    eb_flight flight;
    size_t size;
    char text[];
} report;

static bool measure_text(void *size, const char *bytes, size_t more) {
    (void)bytes;
    *(size_t *)size += more;
    return *(size_t *)size < SIZE_MAX / 2;
}

static bool keep_text(void *end, const char *bytes, size_t size) {
    memcpy(*(char **)end, bytes, size);
    *(char **)end += size;
    return true;
}

static void end_report(eb_bus *bus, eb_flight *flight) {
    report *self = EB_CONTAINER(flight, report, flight);
    eb_flight_end(bus, flight);
    eb_release(bus, self, sizeof *self + self->size, _Alignof(report));
}

static void print_all(dump *self, const section *sections, const section *end, eb_stats stats,
                      eb_output output) {
    self->out.output = output;
    print_stats(self->bus, &self->out, stats);
    for (const section *list = sections; list != end; list++) {
        print_section(self, list);
    }
    if (self->tracer != NULL && self->tracer->timeline.chain.count != 0) {
        print_chain(self, self->tracer->timeline.chain.items,
                    self->tracer->timeline.chain.count - 1);
    }
    eb_print_flush(&self->out);
}

eb_status eb_dump(eb_bus *bus, eb_output output, const eb_dump_desc *desc) {
    if (bus == NULL || output.write == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "a dump needs a bus and an output");
    }
    dump self = {.bus = bus, .tracer = eb_tracer_of(bus)};
    self.wanted = desc != NULL ? *desc : (eb_dump_desc){0};
    self.wanted.limit = self.wanted.limit != 0 ? self.wanted.limit : EB_DEFAULT_DUMP_LIMIT;
    const section sections[] = {
        {"types", inspect_names, by_name, print_type},
        {"observers", eb_inspect_observers,
         self.wanted.entity != EB_WORLD ? by_name_and_turn : by_name_address_and_turn,
         print_observer},
        {"queue", eb_inspect_queue, by_turn, print_event},
        {"timers", eb_inspect_timers, by_turn, print_timer},
        {"watchers", eb_inspect_watchers, by_turn, print_watcher},
    };
    const section *const end = sections + sizeof sections / sizeof *sections;
    const eb_stats stats = eb_bus_stats(bus);

    size_t most = 1;
    for (const section *list = sections; list != end; list++) {
        gather(&self, list);
        most = self.total > most ? self.total : most;
    }
    self.capacity = self.wanted.limit < most / 2 ? self.wanted.limit * 2 : most;
    const size_t bytes =
        (self.capacity + self.capacity / 2) * sizeof(eb_item); // With room to sort.
    self.items = self.capacity <= SIZE_MAX / 2 / sizeof(eb_item)
                     ? eb_allocate(bus, bytes, _Alignof(eb_item))
                     : NULL;
    if (self.items == NULL) {
        return eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "no memory to sort the dump");
    }

    size_t size = 0;
    print_all(&self, sections, end, stats, (eb_output){measure_text, &size});
    report *made = self.out.failed ? NULL : eb_allocate(bus, sizeof *made + size, _Alignof(report));
    if (made != NULL) {
        char *text_end = made->text;
        made->size = size;
        print_all(&self, sections, end, stats, (eb_output){keep_text, (void *)&text_end});
    }
    eb_release(bus, self.items, bytes, _Alignof(eb_item));
    if (made == NULL) {
        return eb_log(bus, EB_ERR_MEMORY, NULL, EB_WORLD, "no memory for the dump's text");
    }

    eb_flight_begin(bus, &made->flight, end_report, NULL);
    const bool written = output.write(output.context, made->text, size);
    end_report(bus, &made->flight);
    return written
               ? EB_OK
               : eb_log(bus, EB_ERR_IO, NULL, EB_WORLD, "the dump is cut short: a write failed");
}
