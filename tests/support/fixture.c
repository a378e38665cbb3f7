#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>

// Stored just before each allocation, so that a release with other arguments is caught.
typedef struct receipt {
    void *base;
    size_t size;
    size_t alignment;
} receipt;

static void *allocate(void *context, size_t size, size_t alignment) {
    fixture *self = context;
    if (++self->allocations == self->fail_at || self->starved) {
        return NULL;
    }
    unsigned char *base = malloc(sizeof(receipt) + alignment - 1 + size);
    if (base == NULL) {
        return NULL;
    }
    unsigned char *memory = base + sizeof(receipt);
    memory += -(uintptr_t)memory & (alignment - 1);
    memcpy(memory - sizeof(receipt), &(receipt){base, size, alignment}, sizeof(receipt));
    self->bytes += size;
    return memset(memory, 0xa5, size);
}

static void release(void *context, void *memory, size_t size, size_t alignment) {
    receipt issued;
    memcpy(&issued, (unsigned char *)memory - sizeof issued, sizeof issued);
    if (issued.size != size || issued.alignment != alignment) {
        fprintf(stderr, "%zu bytes at %zu were released as %zu at %zu\n", issued.size,
                issued.alignment, size, alignment);
        abort();
    }
    ((fixture *)context)->bytes -= size;
    free(issued.base);
}

static void write_log(void *context, const eb_log_entry *entry) {
    fixture *self = context;
    const size_t used = strlen(self->log);
    snprintf(self->log + used, sizeof self->log - used, "%s\n", entry->message);
    self->logged++;
    self->last_status = entry->status;
}

eb_allocator fixture_allocator(fixture *self) {
    return (eb_allocator){allocate, release, self};
}

eb_logger fixture_logger(fixture *self) {
    return (eb_logger){write_log, self};
}

void fixture_open(fixture *self, const eb_bus_desc *desc) {
    eb_bus_desc watched = desc != NULL ? *desc : (eb_bus_desc){0};
    *self = (fixture){0};
    watched.allocator = fixture_allocator(self);
    watched.log = fixture_logger(self);
    self->bus = eb_bus_create(&watched);
    assert_non_null(self->bus);
}

void fixture_close(fixture *self) {
    assert_int_equal(eb_bus_destroy(self->bus), EB_OK);
    self->bus = NULL;
    assert_int_equal(self->bytes, 0);
}

size_t fixture_sweep(const eb_bus_desc *desc, void (*scenario)(fixture *self)) {
    for (size_t refused = 0;; refused++) {
        fixture self;
        fixture_open(&self, desc);
        self.fail_at = self.allocations + refused + 1;
        scenario(&self);
        fixture_close(&self);
        if (self.allocations < self.fail_at) {
            return refused;
        }
    }
}

void fixture_assert_logged(const fixture *self, const char *text, const char *file, int line) {
    if (strstr(self->log, text) == NULL) {
        print_error("\"%s\" is not in the log:\n%s", text, self->log);
        _fail(file, line);
    }
}

int fixture_setup(void **state) {
    *state = malloc(sizeof(fixture));
    if (*state == NULL) {
        return -1;
    }
    fixture_open(*state, NULL);
    return 0;
}

int fixture_teardown(void **state) {
    fixture_close(*state);
    free(*state);
    return 0;
}

bool always_alive(void *user, eb_address entity) {
    (void)user, (void)entity;
    return true;
}

void delete_later(void *user, eb_address entity) {
    (void)user, (void)entity;
}
