// A host with a few entities, and actions that keep a record of their calls.
#ifndef WIRES_WORLD_H
#define WIRES_WORLD_H

#include <support/fixture.h>

#include <eventbus/wires.h>

#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_ENTITIES = 64, MAX_PROPERTIES = 24 };

typedef struct property {
    eb_address entity;
    const char *path;
    eb_value value;
    char text[32];
} property;

typedef struct world {
    fixture *fixture;
    eb_bus *bus;
    eb_wires *wires;
    const char *names[MAX_ENTITIES];
    eb_address parents[MAX_ENTITIES];
    eb_address last;
    property properties[MAX_PROPERTIES];
    size_t property_count;
    bool open;                                  // What the condition "open" answers.
    void (*deed)(const eb_action_context *ctx); // What the action and the condition "do" do.
    char notes[512]; // The action "note" adds "ARG@TARGET " for each call.
} world;

extern world the;

// Starts a world on a bus that was made from world_desc(), and says whether there was memory.
const eb_bus_desc *world_desc(void);
bool world_open(fixture *self);

#define world_test(test) cmocka_unit_test_setup_teardown(test, world_setup, fixture_teardown)
int world_setup(void **state);

eb_address spawn(const char *name, eb_address parent);
void give(eb_address entity, const char *path, eb_value value);
eb_value read_property(eb_address entity, const char *path);

// Adds a row on "click", unless it names another event.
#define wire(entity, ...) add_row(entity, (eb_wire){__VA_ARGS__})
void add_row(eb_address entity, eb_wire row);
eb_status click(eb_address entity);

// Checks the notes since the last check.
#define assert_notes(text) (assert_string_equal(the.notes, text), the.notes[0] = '\0')
#define assert_ok(status) assert_int_equal(status, EB_OK)
#define assert_warned(text) assert_logged(the.fixture, text)

int run_rows(void);
int run_targets(void);
int run_inputs(void);
int run_builtins(void);
int run_events(void);
int run_machines(void);
int run_memory(void);
int run_saves(void);
int run_recovery(void);
int run_lifetime(void);
int run_registry(void);
int run_hooks(void);

#endif
