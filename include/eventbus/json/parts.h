/// @file
/// Rows and state machines as JSON, for an engine that keeps its own entities.
#ifndef EVENTBUS_JSON_PARTS_H
#define EVENTBUS_JSON_PARTS_H

#include <eventbus/wires/machine.h>

EB_BEGIN_C

/// The largest file or text, in bytes.
#define EB_JSON_MAX_SIZE ((size_t)256 << 20)

/// Replaces an entity's rows with those in `text`: an array of rows, or an object that has one
/// under "rows".
EB_API eb_status eb_json_read_wires(eb_wires *wires, eb_address entity, const char *text);

/// An entity's rows as a JSON array, or NULL on an error. Give the text to eb_json_free().
EB_API char *eb_json_write_wires(eb_wires *wires, eb_address entity);

/// Reads an `.esfsm` file, or returns NULL. The result is as eb_machine_create()'s.
EB_API eb_machine *eb_json_load_machine(eb_wires *wires, const char *path);

/// As eb_json_load_machine(), from memory. `name` stands for the file in messages.
EB_API eb_machine *eb_json_read_machine(eb_wires *wires, const char *name, const char *text,
                                        size_t size);

/// Frees text that this library returned. NULL is ignored. Any thread.
EB_API void eb_json_free(char *text);

EB_END_C

#endif
