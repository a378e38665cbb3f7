// A scene on the fixture's allocator and log, whose root is the folder of test files.
#ifndef WIRES_STAGE_H
#define WIRES_STAGE_H

#include <support/fixture.h>

#include <eventbus/json.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define assert_ok(status) assert_int_equal(status, EB_OK)

// JSON as it is written, with no escapes.
#define JSON(...) #__VA_ARGS__

typedef struct stage {
    fixture fixture;
    eb_scene *scene;
    eb_bus *bus;
    eb_wires *wires;
    const char *resolved; // What "@uuid:known" resolves to.
} stage;

extern stage the;

// Opening says whether there was memory. Closing asserts that none is left.
bool stage_open(size_t fail_at);
void stage_close(void);

#define stage_test(test) cmocka_unit_test_setup_teardown(test, stage_setup, stage_teardown)
int stage_setup(void **state);
int stage_teardown(void **state);

eb_status read_scene(const char *text);
// Reads a scene that has these entries.
eb_status read_entries(const char *entries);
eb_address named(const char *name);
size_t count_entities(void);

// A property that is not there reads as "absent".
#define assert_json(entity, path, json) assert_string_equal(json_at(entity, path), json)
const char *json_at(eb_address entity, const char *path);

// Compares two texts as JSON, and frees the first.
void assert_same(char *text, const char *expected);

#define assert_said(text) assert_logged(&the.fixture, text)

int run_reading(void);
int run_writing(void);
int run_prefabs(void);
int run_entities(void);
int run_instances(void);
int run_limits(void);

#endif
