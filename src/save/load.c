// A load reads everything and sets it aside before it changes anything.
#include "core/despawn.h"
#include "frame/monitor.h"
#include "save/pending.h"
#include "save/state.h"

typedef struct saved_section {
    const char *name;
    uint64_t rank;
    uint32_t version;
    eb_unread span;
    bool taken;
} saved_section;

typedef struct loading {
    eb_flight flight;
    eb_cleanup cleanup;
    eb_loader loader;
    eb_restore *restore;
    EB_ARRAY(saved_section) sections;
    eb_layers layers; // Those that have been asked to read.
    size_t finished;  // Of those.
    bool committed;
} loading;

static void list_sections(loading *self) {
    eb_loader *loader = &self->loader;
    while (eb_read_more(loader)) {
        saved_section section = {.name = eb_read_name(loader)};
        section.rank = eb_read_uint(loader, UINT32_MAX);
        section.version = (uint32_t)eb_read_uint(loader, UINT32_MAX);
        section.span = eb_read_span(loader);
        if (!eb_array_push(&loader->bus->memory, &self->sections, section) ||
            (strcmp(section.name, eb_retained_section.name) == 0 &&
             !eb_retained_attach(loader->bus))) {
            eb_loader_starved(loader);
        }
    }
}

// Goes on in a section, which is empty if the save lacks it. False after a failure.
static bool enter_section(loading *self, const char *name, uint64_t rank, uint32_t version) {
    eb_loader *loader = &self->loader;
    loader->version = 0;
    for (size_t i = 0; i < self->sections.count; i++) {
        saved_section *section = &self->sections.items[i];
        if (section->rank == rank && strcmp(section->name, name) == 0) {
            section->taken = true;
            loader->version = section->version;
            eb_loader_enter(loader, section->span);
            break;
        }
    }
    if (loader->version > version) {
        eb_read_fail(loader, EB_ERR_FORMAT,
                     "the %s is newer than this program: its section \"%s\" has version %lu, "
                     "not %lu",
                     loader->noun, name, (unsigned long)loader->version, (unsigned long)version);
    }
    return loader->failure.status == EB_OK;
}

// The library's own layers add observers and types as they load. Any other may change nothing.
static void seal_for(eb_bus *bus, eb_attachment at) {
    if (!at.own) {
        eb_seal(bus);
    }
}

static void unseal_for(eb_bus *bus, eb_attachment at) {
    if (!at.own) {
        eb_unseal(bus);
    }
}

static void read_layer(loading *self, size_t index) {
    eb_loader *loader = &self->loader;
    const eb_attachment *layers = loader->bus->layers.items;
    const eb_attachment at = layers[index];
    const eb_section *section = eb_section_of(at.layer);
    if (!enter_section(self, section->name, eb_section_rank(layers, index), section->version)) {
        return;
    }
    if (!eb_array_push(&loader->bus->memory, &self->layers, at)) {
        eb_loader_starved(loader);
        return;
    }
    seal_for(loader->bus, at);
    const eb_status status = section->read(at.state, loader);
    unseal_for(loader->bus, at);
    if (status < 0) {
        eb_read_fail(loader, status, "the section \"%s\" of the %s could not be read",
                     section->name, loader->noun);
    } else if (eb_read_more(loader)) {
        eb_read_fail(loader, EB_ERR_FORMAT, "%zu bytes of the section \"%s\" were left unread",
                     eb_span_size(loader->span), section->name);
    }
}

static void read_sections(loading *self) {
    eb_loader *loader = &self->loader;
    const eb_layers *layers = &loader->bus->layers;
    list_sections(self);
    self->restore = eb_restore_begin(loader->bus);
    if (self->restore == NULL) {
        eb_loader_starved(loader);
    } else if (enter_section(self, EB_PENDING_SECTION, 0, EB_PENDING_VERSION)) {
        eb_read_pending(loader, self->restore);
    }
    for (size_t i = 0; i < layers->count && loader->failure.status == EB_OK; i++) {
        if (eb_section_of(layers->items[i].layer) != NULL) {
            read_layer(self, i);
        }
    }
    for (size_t i = 0; i < self->sections.count && !loader->desc.skip_unknown; i++) {
        if (!self->sections.items[i].taken) {
            eb_read_fail(loader, EB_ERR_NOT_FOUND,
                         "the %s has a section \"%s\" that no layer reads. Attach its layer before "
                         "loading, or set skip_unknown to leave it out",
                         loader->noun, self->sections.items[i].name);
        }
    }
}

static void commit(loading *self) {
    eb_check_restore(&self->loader, eb_restore_prepare(self->restore));
    self->committed = self->loader.failure.status == EB_OK;
    if (!self->committed) {
        return;
    }
    eb_forget_freed(self->loader.bus);
    eb_restore_commit(self->restore);
    for (size_t i = 0; i < self->layers.count; i++) {
        const eb_attachment at = self->layers.items[i];
        seal_for(self->loader.bus, at);
        eb_section_of(at.layer)->commit(at.state);
        unseal_for(self->loader.bus, at);
    }
}

// One layer's `finish` may detach the next.
static void finish_layers(loading *self) {
    eb_set_loading(self->loader.bus, false);
    eb_restore_end(self->restore);
    self->restore = NULL;
    while (self->finished < self->layers.count) {
        const eb_attachment at = self->layers.items[self->finished++];
        const eb_section *section =
            eb_is_attached(self->loader.bus, at) ? eb_section_of(at.layer) : NULL;
        if (section != NULL && section->finish != NULL) {
            section->finish(at.state, self->committed);
        }
    }
}

static void warn(loading *self) {
    eb_loader_warn(&self->loader);
    for (size_t i = 0; i < self->sections.count; i++) {
        if (!self->sections.items[i].taken) {
            eb_log(self->loader.bus, EB_OK, NULL, EB_WORLD,
                   "no layer reads the section \"%s\" of the %s, so it was left out",
                   self->sections.items[i].name, self->loader.noun);
        }
    }
}

static void end_loading(eb_bus *bus, loading *self) {
    eb_flight_end(bus, &self->flight);
    eb_loader_free(&self->loader);
    eb_array_free(&bus->memory, &self->sections);
    eb_array_free(&bus->memory, &self->layers);
    eb_block_give(&bus->memory, self, sizeof *self);
}

static void abandon(eb_bus *bus, eb_flight *flight);

static void finish_abandoned(eb_bus *bus, eb_cleanup *cleanup) {
    loading *self = EB_CONTAINER(cleanup, loading, cleanup);
    eb_flight_begin(bus, &self->flight, abandon, NULL);
    finish_layers(self);
    end_loading(bus, self);
    eb_run_cleanups(bus);
}

static void abandon(eb_bus *bus, eb_flight *flight) {
    eb_flight_end(bus, flight);
    eb_cleanup_add(bus, &EB_CONTAINER(flight, loading, flight)->cleanup, finish_abandoned);
}

eb_status eb_load_state(eb_bus *bus, eb_unread *file, const char *noun, const eb_load_desc *desc) {
    loading *self = eb_block_take(&bus->memory, sizeof *self);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a load");
    }
    *self = (loading){0};
    eb_loader *loader = &self->loader;
    eb_loader_init(loader, bus, noun, desc);
    eb_flight_begin(bus, &self->flight, abandon, NULL);
    eb_set_loading(bus, true);
    if (eb_read_chunk(loader, file)) {
        read_sections(self);
    } else {
        eb_read_fail(loader, EB_ERR_FORMAT, "the %s is truncated: its end is missing", noun);
    }
    if (loader->failure.status == EB_OK) {
        commit(self);
    }
    finish_layers(self);
    eb_run_cleanups(bus);
    const eb_status status = eb_failure_log(bus, &loader->failure);
    if (status == EB_OK) {
        warn(self);
    }
    if (status == EB_OK && bus->monitor != NULL) {
        eb_frame_monitor_of(bus)->loaded(bus);
    }
    end_loading(bus, self);
    return status;
}

eb_status eb_load(eb_bus *bus, const void *bytes, size_t size, const eb_load_desc *desc) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    if (!eb_is_idle(bus)) {
        return eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD,
                      "an observer or a hook cannot load a save: note the wish, and load when the "
                      "update has returned");
    }
    eb_unread file;
    const eb_status status = eb_open_file(bus, EB_SAVE_SIGNATURE, "save", bytes, size, &file);
    return status == EB_OK ? eb_load_state(bus, &file, "save", desc) : status;
}
