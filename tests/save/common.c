#include "common.h"

#include <string.h>

static bool append(void *context, const char *bytes, size_t size) {
    file *self = context;
    if (size > (self->limit != 0 ? self->limit : sizeof self->bytes) - self->size) {
        return false;
    }
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
    self->writes++;
    return true;
}

eb_output output_to(file *self) {
    self->size = self->writes = self->limit = 0;
    return (eb_output){append, self};
}

void save(eb_bus *bus, file *to) {
    assert_ok(eb_save(bus, output_to(to), NULL));
}

void load(eb_bus *bus, const file *from) {
    assert_ok(eb_load(bus, from->bytes, from->size, NULL));
}

eb_bus *restart(void) {
    const eb_bus_desc desc = *eb_bus_describe(stage.fixture.bus);
    fixture_close(&stage.fixture);
    fixture_open(&stage.fixture, &desc);
    return stage.fixture.bus;
}

static void write_parcel(void *user, const void *event, eb_saver *saver) {
    (void)user;
    eb_write_string(saver, ((const Parcel *)event)->label);
}

static eb_status read_parcel(void *user, void *event, eb_loader *loader) {
    (void)user;
    const Parcel borrowed = {(char *)eb_read_string(loader)};
    if (borrowed.label == NULL) {
        return EB_ERR_FORMAT;
    }
    return copy_parcel(event, &borrowed) ? EB_OK : EB_ERR_MEMORY;
}

const eb_codec parcel_codec = {write_parcel, read_parcel, .version = 2};

static void write_counter(void *state, eb_saver *saver) {
    const counter *self = state;
    if (self->value != 0) {
        eb_write_uint(saver, self->value);
    }
}

static eb_status read_counter(void *state, eb_loader *loader) {
    counter *self = state;
    self->reads++;
    self->staged = eb_read_more(loader) ? eb_read_uint(loader, UINT64_MAX) : 0;
    return self->refusal;
}

static void commit_counter(void *state) {
    counter *self = state;
    self->value = self->staged;
}

static void finish_counter(void *state, bool loaded) {
    (void)loaded;
    ((counter *)state)->finishes++;
}

const eb_section counter_section = {"test.counter", 3, write_counter, read_counter, commit_counter,
                                    finish_counter};
const eb_layer counter_layer = {.section = &counter_section};
