// What every suite starts from: cmocka, and a bus whose memory and log are on record.
#ifndef SUPPORT_FIXTURE_H
#define SUPPORT_FIXTURE_H

#include <eventbus/eventbus.h>

#include <setjmp.h>
#include <stdarg.h>

EB_BEGIN_C

#include <cmocka.h>

typedef struct fixture {
    eb_bus *bus;
    size_t allocations; // Calls so far, refused ones too.
    size_t bytes;       // Held now.
    size_t fail_at;     // The call of this number is refused. Zero refuses none.
    bool starved;       // Every call is refused.
    size_t logged;
    eb_status last_status;
    char log[8192]; // The lines so far, as far as they fit.
} fixture;

// Clears the fixture and makes its bus, from `desc` (or NULL) with this allocator and log.
void fixture_open(fixture *self, const eb_bus_desc *desc);

// Destroys the bus, unless it is NULL, and asserts that no memory is left.
void fixture_close(fixture *self);

// The hooks that fixture_open() installs.
eb_allocator fixture_allocator(fixture *self);
eb_logger fixture_logger(fixture *self);

// The hooks of a host that never gets round to deleting an entity.
bool always_alive(void *user, eb_address entity);
void delete_later(void *user, eb_address entity);

// Runs `scenario` on a fresh bus with its first allocation refused, then its second, and so on
// until a run meets no refusal. No run may leak. Returns how many allocations were refused.
size_t fixture_sweep(const eb_bus_desc *desc, void (*scenario)(fixture *self));

#define assert_logged(self, text) fixture_assert_logged(self, text, __FILE__, __LINE__)
void fixture_assert_logged(const fixture *self, const char *text, const char *file, int line);

// A test whose `*state` is an open fixture.
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)
int fixture_setup(void **state);
int fixture_teardown(void **state);

EB_END_C

#endif
