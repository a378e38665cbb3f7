// The set for tests of the delivery contract. One test runs once on each path that an event can
// take through the library, and its callbacks write what they see in a journal.
#ifndef SUPPORT_STAGE_H
#define SUPPORT_STAGE_H

#include "fixture.h"

EB_EVENT(Hit, "test.Hit", (int, amount));
EB_EVENT(Ping, "test.Ping");
EB_EVENT(Say, "test.Say", (const char *, text, "hello"), (char *, aside));

// An event that owns a copy of its label. Its hooks count in `stage.parcels`.
typedef struct Parcel {
    char *label;
} Parcel;
bool copy_parcel(void *to, const void *from);
void drop_parcel(void *event);
EB_ADOPT_OWNING(Parcel, copy_parcel, drop_parcel, "test.Parcel", (char *, label));

typedef enum stage_path {
    STAGE_COLD = 1 << 0,   // The bus has seen no type.
    STAGE_WARM = 1 << 1,   // It has emitted and queued the types above, so the inline code runs.
    STAGE_RAW = 1 << 2,    // Warm, and hit() and queue_hit() use no macro.
    STAGE_TRACED = 1 << 3, // Warm, with a tracer that checks that what begins also ends.
    STAGE_NESTED = 1 << 4, // Warm, and the whole test runs inside an observer.
    STAGE_TOP_LEVEL = STAGE_NESTED - 1,
    STAGE_ALL = STAGE_TOP_LEVEL | STAGE_NESTED,
} stage_path;

enum { STAGE_ENTITIES = 16 };

typedef struct stage_state {
    fixture fixture;
    stage_path path;
    eb_address parents[STAGE_ENTITIES]; // What the bus's `parent_of` answers, by default.
    int parcels;                        // Copies that have not been dropped.
    bool out_of_parcels;                // copy_parcel() fails.
    int open_traces;
    char journal[4096];
} stage_state;

// Cleared before each test.
extern stage_state stage;

typedef struct stage_case {
    const char *name;
    void (*run)(eb_bus *bus);
} stage_case;

#define stage_test(test) {#test, test}

// Tests that each run on each of `paths`, on a fresh bus made from `desc` (or NULL). A test fails
// if it leaves anything unchecked in the journal or the log, or if anything leaks.
typedef struct stage_suite {
    const char *name;
    const stage_case *cases;
    size_t count;
    const eb_bus_desc *desc;
    unsigned paths;
    void (*reset)(void); // Optional. It runs before each test's bus is made.
} stage_suite;

#define STAGE_SUITE(title, list, ...)                                                              \
    const stage_suite title##_suite = {#title, list, .count = sizeof(list) / sizeof((list)[0]),    \
                                       __VA_ARGS__}

// The main function of `PROGRAM [SUITE [TEST-PATTERN]]`. The list ends with NULL.
int stage_main(const stage_suite *const *suites, int argc, char **argv);

// How large to make a test that is slow at its `full` size: that on one path, and a twentieth on
// the others and under an emulator.
int stage_size(int full);

// Adds a word to the journal.
void note(const char *format, ...) EB_DETAIL_PRINTF(1, 2);

// Compares the journal's words, and clears it. The second form is for an order left unspecified,
// and wants them sorted.
#define assert_journal(words) stage_assert_journal(words, false, __FILE__, __LINE__)
#define assert_journal_sorted(words) stage_assert_journal(words, true, __FILE__, __LINE__)
void stage_assert_journal(const char *words, bool sorted, const char *file, int line);

// Checks that the log's last entry has this status and that the log holds `text`, and clears it.
#define assert_complaint(status, text) stage_assert_complaint(status, text, __FILE__, __LINE__)
void stage_assert_complaint(eb_status status, const char *text, const char *file, int line);

#define assert_status(call, status)                                                                \
    assert_string_equal(eb_status_name(call), eb_status_name(status))
#define assert_ok(call) assert_status(call, EB_OK)
#define assert_refused(call, status, text)                                                         \
    (assert_status(call, status), assert_complaint(status, text))

// For a scenario of fixture_sweep(): repeats a call that ran out of memory, after checking that it
// said so and changed nothing. The scenario can then expect the same outcome in every run.
#define insist(host, succeeds)                                                                     \
    for (const eb_stats before = eb_bus_stats((host)->bus); !(succeeds);)                          \
    stage_assert_undone(host, before, __FILE__, __LINE__)
void stage_assert_undone(const fixture *host, eb_stats before, const char *file, int line);

// eb_emit() and eb_enqueue(), compiled once rather than at every call.
eb_status hit(eb_bus *bus, eb_address address, int amount);
eb_status queue_hit(eb_bus *bus, eb_address address, int amount);

// Callbacks whose `.user` is a label, such as "a". They note what their comments show.
void hear(Hit *event, eb_context *ctx);           // "a5" for an amount of 5, and "a" for zero.
void hear_where(Hit *event, eb_context *ctx);     // "a@2/3" at address 2, for target 3.
void hear_ping(Ping *event, eb_context *ctx);     // "a"
void hear_say(Say *event, eb_context *ctx);       // "a:text"
void hear_parcel(Parcel *event, eb_context *ctx); // "a:label"
void hear_raw(void *event, eb_context *ctx);      // "a:test.Hit"
void fire(void *label);                           // "a"
void gone(void *label);                           // "~a"

// Predicates for watchers.
bool always(void *user);
bool never(void *user);

#endif
