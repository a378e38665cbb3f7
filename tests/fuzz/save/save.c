// Feeds the loader, or with -DRECORDINGS the player. A mutated file would fail its checksums, so
// this mends them first, from the description in docs/save-format.md.
#include <eventbus/eventbus.h>
#include <eventbus/replay.h>

#include <stdlib.h>
#include <string.h>

// The names are those of the golden files. Some fields have changed, so that values convert.
EB_EVENT(Every, "golden.Every", (int16_t, u8), (double, u64), (int, flag), (float, f64),
         (eb_address, entity), (const char *, text, "none"), (eb_color, at), (bool, added));
EB_EVENT(Count, "golden.Count", (int8_t, items));
EB_EVENT(Hit, "test.Hit", (int, amount));

typedef struct Parcel {
    char *label;
} Parcel;

static bool copy_parcel(void *to, const void *from) {
    const char *label = ((const Parcel *)from)->label;
    const size_t size = strlen(label) + 1;
    ((Parcel *)to)->label = memcpy(malloc(size), label, size);
    return true;
}

static void drop_parcel(void *event) {
    free(((Parcel *)event)->label);
}

EB_ADOPT_OWNING(Parcel, copy_parcel, drop_parcel, "test.Parcel", (char *, label));

static void write_parcel(void *user, const void *event, eb_saver *saver) {
    (void)user;
    eb_write_string(saver, ((const Parcel *)event)->label);
}

static eb_status read_parcel(void *user, void *event, eb_loader *loader) {
    (void)user;
    const Parcel borrowed = {(char *)eb_read_string(loader)};
    return borrowed.label != NULL && copy_parcel(event, &borrowed) ? EB_OK : EB_ERR_FORMAT;
}

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static uint64_t word_at(const uint8_t *at, size_t size) {
    uint64_t word = 0;
    while (size-- != 0) {
        word = word << 8 | at[size];
    }
    return word;
}

static void put_word(uint8_t *at, uint64_t word, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (uint8_t)(word >> 8 * i);
    }
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    const uint64_t sum = hash + word * 0x9e3779b97f4a7c15U;
    return (sum << 29 | sum >> 35) * 0xd1342543de82ef95U;
}

static uint64_t checksum(const uint8_t *body, size_t length) {
    uint64_t sums[4] = {0};
    size_t at = 0;
    for (; at < length - length % 32; at += 8) {
        sums[at / 8 % 4] = mix(sums[at / 8 % 4], word_at(body + at, 8));
    }
    uint64_t sum = mix(mix(mix(mix(sums[0], sums[1]), sums[2]), sums[3]), length % 32);
    for (; at <= length; at += 8) {
        sum = mix(sum, word_at(body + at, length - at < 8 ? length - at : 8));
    }
    return sum;
}

static void mend(uint8_t *bytes, size_t size) {
    for (size_t at = 16; at + 16 <= size;) {
        const size_t stated = (size_t)word_at(bytes + at, 4);
        const size_t length = stated < size - at - 16 ? stated : size - at - 16;
        uint8_t *body = bytes + at + 8;
        put_word(bytes + at, (uint64_t)~length << 32 | length, 8);
        put_word(body + length, checksum(body, length), 8);
        at += length + 16;
    }
}

static void count_line(void *context, const eb_log_entry *entry) {
    *(size_t *)context += entry->status < 0;
}

static void hear(Every *event, eb_context *ctx) {
    eb_enqueue(ctx->bus, ctx->target, Hit, event->text != NULL ? (int)strlen(event->text) : 0);
}

static eb_buffer saved(eb_bus *bus) {
    eb_buffer buffer = {0};
    require(eb_save(bus, eb_buffer_output(&buffer), NULL) == EB_OK);
    return buffer;
}

static void require_same(eb_bus *bus, eb_buffer *expected) {
    eb_buffer now = saved(bus);
    require(now.size == expected->size && memcmp(now.bytes, expected->bytes, now.size) == 0);
    eb_buffer_free(&now);
}

#ifdef RECORDINGS
static eb_status take(eb_bus *bus, const uint8_t *bytes, size_t size) {
    const eb_status status =
        eb_replay_start(bus, bytes, size, &(eb_replay_desc){.skip_unknown = true});
    while (eb_replay_next(bus, NULL)) {
        eb_mark_input(bus);
        eb_update(bus, 0);
    }
    eb_replay_stop(bus);
    return status;
}
#else
static eb_address shift(void *user, eb_address address) {
    (void)user;
    return address + 1;
}

static eb_status take(eb_bus *bus, const uint8_t *bytes, size_t size) {
    return eb_load(bus, bytes, size,
                   &(eb_load_desc){.map = size & 1 ? shift : NULL, .skip_unknown = true});
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = memcpy(malloc(size + (size == 0)), data, size);
    size_t errors = 0;
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.log = {count_line, &errors}});
    eb_set_codec(bus, eb_type_of(Parcel), &(eb_codec){write_parcel, read_parcel, .version = 2});
    eb_declare(bus, eb_type_of(Count));
    eb_observe(bus, EB_ANY, Every, hear);
    eb_enqueue_after(bus, 1, 1, Hit, 1);
    eb_enqueue(bus, 1, Parcel, "old");
    eb_buffer before = saved(bus);
    mend(bytes, size);
    if (take(bus, bytes, size) != EB_OK) {
        require(errors == 1);
        require_same(bus, &before);
    }
    free(bytes);
    eb_buffer_free(&before);

    // Whatever state it has now must run, and survive a round trip.
    eb_update_some(bus, 0.5, 3);
    before = saved(bus);
    require(eb_load(bus, before.bytes, before.size, NULL) == EB_OK);
    eb_buffer_free(&before);
    eb_update(bus, 100);
    require(eb_bus_destroy(bus) == EB_OK);
    return 0;
}
