// JSON text in and out, and messages that say where in it a fault is.
// The files are listed from the bottom up, here and then in scene.h: each calls only those before
// it.
#ifndef EB_JSON_DOCUMENT_H
#define EB_JSON_DOCUMENT_H

#include <eventbus/json.h>

#include <jansson.h>

// Enough for any of the adapter's own structs. MSVC has no max_align_t in C.
enum { EB_JSON_ALIGNMENT = 16 };

// One reading of one text. The first error sticks, and silences all that would follow it. It is
// logged only at the end, since the log hook may change the entities that the reading is using.
typedef struct eb_reading {
    eb_wires *wires;
    const char *name;
    eb_status status;
    bool quiet;  // The warnings have been given by an earlier reading.
    bool silent; // The caller reports an error of syntax itself.
    struct eb_scratch *scratch;
    char message[768]; // Still to be logged, or empty.
} eb_reading;

// A place in a document, and the value there. It points to the spot that it was made from.
typedef struct eb_spot {
    eb_reading *reading;
    json_t *json; // NULL if nothing is there, or null.
    const struct eb_spot *up;
    const char *key; // NULL for an item of an array.
    size_t index;
} eb_spot;

// reading.c
// Logs a message after the file and the path. EB_OK makes it a warning.
void eb_spot_tell(const eb_spot *spot, eb_status status, const char *format, ...)
    EB_DETAIL_PRINTF(3, 4);
// The same, about the file as a whole.
void eb_reading_fail(eb_reading *reading, eb_status status, const char *why);
// Records the status of a call that has done its own logging, and says whether all is still well.
bool eb_reading_take(eb_reading *reading, eb_status status);
// Reports a lack of memory unless `done`, and says whether all is still well.
bool eb_reading_need(eb_reading *reading, bool done);
// Set a member to a new reference, or append one. It may be NULL for lack of memory.
bool eb_reading_put(eb_reading *reading, json_t *object, const char *key, json_t *value);
bool eb_reading_push(eb_reading *reading, json_t *array, json_t *value);
// A new object that shares the members of `object`, if that is one. json_copy() would drop members
// silently when memory runs out.
json_t *eb_reading_copy(eb_reading *reading, json_t *object);

// Memory that lasts until eb_reading_end(), or NULL. Items are zeroed, and NULL if there are none.
void *eb_reading_bytes(eb_reading *reading, size_t size);
void *eb_reading_items(eb_reading *reading, size_t count, size_t size);
// Moves the first `used` bytes of what was last handed out to a larger block, or gives NULL.
void *eb_reading_enlarge(eb_reading *reading, size_t used, size_t size);
// Frees what the reading handed out, logs its error, and returns its status.
eb_status eb_reading_end(eb_reading *reading);
// Gives `items`, which the caller frees, room for one at `index`, and returns where they are now.
// A failure leaves them.
void *eb_reading_grow(eb_reading *reading, void *items, size_t *capacity, size_t index,
                      size_t size);

// document.c
// A file's bytes, which last until eb_reading_end(), or NULL. An `optional` file that does not
// exist is no error.
const char *eb_reading_slurp(eb_reading *reading, const char *path, bool optional, size_t *size);
// A new reference, or NULL. After an error this does nothing.
json_t *eb_reading_parse(eb_reading *reading, const char *text, size_t size);

// A scalar as a value, which borrows its string. Anything else is EB_VALUE_NONE.
eb_value eb_json_to_value(const json_t *json);
// A new reference. NULL means EB_ERR_ARGUMENT if JSON cannot hold the value, else EB_ERR_MEMORY.
json_t *eb_json_from_value(eb_value value, eb_status *status);
// The same, with the error logged.
json_t *eb_reading_value(eb_reading *reading, eb_value value);

// print.c: text for eb_json_free(), or NULL.
char *eb_reading_dump(eb_reading *reading, const json_t *json, bool indented);
// The value as text on one line, which lasts until eb_reading_end(). NULL on an error.
const char *eb_reading_spell(eb_reading *reading, const json_t *json);

// spot.c
eb_spot eb_spot_top(eb_reading *reading, json_t *json);
eb_spot eb_spot_member(const eb_spot *object, const char *key);
eb_spot eb_spot_item(const eb_spot *array, size_t index);

// Fails with "expected WHAT", and what is there in its place.
void eb_spot_expect(const eb_spot *spot, const char *what);

// Each of these fails if the value is of another type, or is required and absent.
bool eb_spot_object(const eb_spot *spot, bool required);
size_t eb_spot_length(const eb_spot *spot, bool required);
const char *eb_spot_text(const eb_spot *object, const char *key, bool required);
bool eb_spot_flag(const eb_spot *object, const char *key, bool fallback);

// Warns of the keys that are not in `known`, a list that ends in NULL. An `open` object may have
// keys of its own, so there it warns only of those that differ from a known one in case alone.
void eb_spot_check_keys(const eb_spot *object, const char *const *known, bool open);

static inline bool eb_spot_ok(const eb_spot *spot) {
    return spot->reading->status == EB_OK;
}

// rows.c
// The `params` of a row or a hook. They borrow from the document and the reading.
const eb_pair *eb_spot_params(const eb_spot *object, size_t *count);
// The rows of an EventBinding's data, or of a bare array. They borrow likewise.
const eb_wire *eb_spot_rows(const eb_spot *data, size_t *count);
// An entity's rows as a new array, or NULL.
json_t *eb_reading_rows_of(eb_reading *reading, eb_address entity);

// machine.c: the caller gets the hold.
eb_machine *eb_reading_machine(eb_reading *reading, const char *text, size_t size);

#endif
